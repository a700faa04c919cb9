#ifndef EVAL_STAT_CACHE_H
#define EVAL_STAT_CACHE_H
#include "run/run.h"
#include "store/repo.h"

/*
 * A seal says that a complete run was scored and recorded from just the files that are there, so
 * that resuming it need do neither again. Like git's index, it goes by each file's inode, size and
 * time of change; any doubt means the long way. The caller holds both locks. `repo` is NULL for a
 * run that is not to be recorded.
 */

/* Borrows commit. A seal that cannot be written is only a loss of time. */
void stat_cache_write(const struct run *run, jv commit);
/* Returns whether the run's seal holds, and then sets *out to its commit, or null without `repo`.
 */
bool stat_cache_is_fresh(jv *out, struct repo *repo, const struct run *run);
#endif
