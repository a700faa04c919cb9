#ifndef EVAL_HISTORY_H
#define EVAL_HISTORY_H
#include "store/repo.h"

/*
 * The runs that there are: those in git, and those in directories that have not reached it.
 * A run is its run_meta.json with `status`, `metrics`, `commit`, `branch` and `directory` added;
 * the last three are null where they do not apply. Shards are not listed, and are found by
 * directory. `repo` may be NULL.
 */

/* These borrow an evaluation or a run, and the caller frees the result. The first is where a run
 * goes unless --output says otherwise; `kind` is "predictions" or "rescored". */
char *history_directory(jv about, const char *kind);
char *history_branch(jv about);
/* Borrows meta and metrics, and returns a run that is nowhere yet. */
jv history_run(jv meta, jv metrics);

/* Sets *out to a list of runs, the latest first. `selector` is NULL, NAME or NAME/MODEL. */
int history_list(jv *out, struct repo *repo, const char *selector, struct error *err);
/* Lists only the latest `count`, which spares reading the others, and warns of a wrong clock. */
int history_latest(jv *out, struct repo *repo, const char *selector, int64_t count,
		   struct error *err);
/* Finds a run by its directory, by a selector with an optional ~N, or by run_id or commit. */
int history_find(jv *out, struct repo *repo, const char *text, struct error *err);

/* These set *out to the run in one commit, or in a directory whose run_meta.json is `meta`. */
int history_read_commit(jv *out, struct repo *repo, const char *commit, struct error *err);
int history_read_directory(jv *out, const char *directory, jv meta, struct error *err);
/* Whether a directory's run has been taken further elsewhere, by a teammate's retry perhaps.
 * Borrows that run, the run in its standing commit, and its place as from runs_list. */
bool history_is_overtaken(struct repo *repo, jv run, jv recorded, jv place);
#endif
