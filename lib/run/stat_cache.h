#ifndef RUN_STAT_CACHE_H
#define RUN_STAT_CACHE_H
#include "run/run.h"

/*
 * Notes that a complete run was scored and recorded from just the files that are there, so that
 * resuming it need do neither again. Like git's index, it goes by each file's inode, size and time
 * of change. The caller holds both locks.
 */

/* A cache that cannot be written only costs time later. */
void stat_cache_write(const struct run *run, jv commit);
/* If no file has changed, sets *out to the run's commit, or to null if `repo` is NULL. */
bool stat_cache_is_fresh(jv *out, struct repo *repo, const struct run *run);
#endif
