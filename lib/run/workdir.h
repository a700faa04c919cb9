#ifndef RUN_WORKDIR_H
#define RUN_WORKDIR_H
#include "run/run.h"

/* A run's working directory: claiming it, its locks, and clearing it for the next run. */

/* There from the start of a job until it has recorded the run. */
#define RUN_UNRECORDED_FILE ".unrecorded"

/* In a pipe, predict and score each hold one. */
enum run_lock {
	RUN_PREDICTING = 1,
	RUN_SCORING = 2,
	RUN_BOTH_LOCKS = 3,
};

/* Makes the directory if need be, and takes the locks. Refuses one with other people's files. */
int run_open(struct run **out, const char *directory, unsigned locks, struct error *err);
/* Empties the directory of its run, which the caller has recorded; or, if `keep`, moves the run's
 * files to earlier/RUN_ID. Needs both locks. */
int run_retire(struct run *run, bool keep, struct error *err);

/* While this mark is set, a job resumes the run there even if it is complete. */
int run_mark_unrecorded(const struct run *run, bool is_unrecorded, struct error *err);
bool run_is_unrecorded(const char *directory);

/* Whether another process is at work there. Asking would drop this process's own locks. */
bool run_is_held(const char *directory);
/* Sends that process SIGTERM. Returns 1 if there was one; fails if it is not on this machine. */
int run_stop_holder(const char *directory, struct error *err);
#endif
