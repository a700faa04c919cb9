#ifndef EVAL_RECALL_H
#define EVAL_RECALL_H
#include "run/run.h"
#include "stage/item_set.h"
#include "store/repo.h"

/*
 * A stored run, made ready to be worked on again. Nothing here reads the registry. Every function
 * borrows its jv arguments. `run` is as from history_find, and may be a stranger's.
 */

/*
 * Sets *out to the `evaluation` that would make the run again, with `flags` laid over it as
 * player_apply does. The run gives no program, endpoint or secret: a model or judge under exec/
 * is refused unless the flags name it, or a player of the user's own does.
 */
int recall_evaluation(jv *out, jv run, jv flags, struct error *err);
/* Reads the run's snapshot as a batch for that evaluation, and puts its tasks in the cache. */
int recall_item_set(struct item_set *out, struct repo *repo, jv run, jv evaluation,
		    struct error *err);
/* Makes a working directory of the run at `to`, which is new, and appears whole or not at all. */
int recall_directory(struct repo *repo, jv run, const char *to, struct error *err);
/* Makes a working directory hold the run in place of its own attempt, whose files go to
 * earlier/RUN_ID, which must be new. The caller holds both locks. */
int recall_over(struct repo *repo, jv run, struct run *working, struct error *err);
#endif
