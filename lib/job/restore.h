#ifndef JOB_RESTORE_H
#define JOB_RESTORE_H
#include "run/run.h"
#include "stage/item_set.h"

/* Makes a stored run, which may be a stranger's, ready to be worked on again. Nothing here reads
 * the registry. */

/*
 * Sets *out to the `evaluation` that would make the run again, from its metadata or summary, with
 * `flags` laid over it as player_apply does. The run gives no program, endpoint or secret: a model
 * or judge under exec/ is refused unless the flags name it, or a player of the user's own does.
 */
int restore_evaluation(jv *out, jv run, jv flags, struct error *err);
/* Reads the run's items for that evaluation, and puts its tasks in the cache. */
int restore_item_set(struct item_set *out, const struct run *run, jv evaluation, struct error *err);
#endif
