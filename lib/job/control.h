#ifndef JOB_CONTROL_H
#define JOB_CONTROL_H
#include "base/error.h"

/* Acting on a run that another process holds. */

/* Asks that process to stop, as SIGTERM does. Fails if none on this machine holds the run. */
int control_cancel(const char *directory, struct error *err);
/* Returns whether the run was let go within `seconds`, which may be infinite. */
bool control_wait(const char *directory, double seconds);
#endif
