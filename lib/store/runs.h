#ifndef STORE_RUNS_H
#define STORE_RUNS_H
#include "store/tree.h"

/* Recorded runs: one commit for each attempt, on a branch for each name and model. */

/* The folder in which runs work unless --output names another. */
#define RUNS_OUTPUT "output"

/* The caller frees it. */
char *runs_branch(const char *name, const char *model);
/* Fails if a run could not be recorded on the branch. Comes before the work of an attempt. */
int runs_check(struct repo *repo, const char *branch, struct error *err);
/* Commits the tree, and sets *out to the commit's id. If the run's current attempt or one
 * of its rivals has that tree already, it is that commit's id. */
int runs_commit(jv *out, struct repo *repo, const char *branch, struct tree *tree,
		const char *subject, const char *run_id, struct error *err);
/*
 * Sets *out to a list of the places of the runs, here or at origin, each after those that it
 * follows. Unless `name` is NULL, only the branches of that name are read. A place has:
 *
 *   run_id, branch, commit, tree   the current attempt
 *   others         the commits of its other attempts
 *   rivals         {commit, tree, complete, outcome} for those that diverged from it, if any did
 *   follows        the ids of the runs that were the last on its branch when it was first recorded
 *   first_recorded the time of its first commit
 *   latest_start   a time by which it had begun: the earliest of that commit's and its descendants'
 */
int runs_list(jv *out, struct repo *repo, const char *name, struct error *err);
/* From a run's metadata and metrics, returns a value for jv_cmp that is greater the further the run
 * has come. */
jv runs_progress(jv meta, jv metrics);

/* Notes where a run is under way, so that it is found even if it is killed before it is recorded.
 * In a shared repository, a default directory is opened to the group. */
int runs_note_directory(struct repo *repo, const char *directory, struct error *err);
void runs_forget_directory(struct repo *repo, const char *directory);
/* The list of the directories noted. */
jv runs_noted_directories(struct repo *repo);
#endif
