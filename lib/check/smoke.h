#ifndef CHECK_SMOKE_H
#define CHECK_SMOKE_H
#include "base/json.h"

/*
 * Tries a task's first item without a model: verification must fail if nothing is done, and pass
 * after the solution. Appends {level, message} to *findings. It fails only if no sandbox can be had
 * or a secret is missing. A `timeout` of 0 gives the solution the task's own. `secrets` is a list
 * of variables' names.
 */
int smoke_run(jv *findings, const char *folder, double timeout, jv secrets, struct error *err);
#endif
