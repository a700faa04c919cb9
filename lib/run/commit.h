#ifndef RUN_COMMIT_H
#define RUN_COMMIT_H
#include "run/run.h"

/* Records a working run in git. The caller holds both of its locks. */

/* The branch for an evaluation's or a run's name and model, for the caller to free. */
char *run_branch(jv about);
/*
 * Commits the run as it stands, and sets *out to the commit's id. `metrics` is absent for a run
 * that could not be scored. If `only_as_seen`, and the replies are not as this process wrote or
 * read them, nothing is committed and this returns 1.
 */
int run_commit(jv *out, struct repo *repo, const struct run *run, jv metrics, bool only_as_seen,
	       struct error *err);
/* run_summary, with the commit and its branch unless `commit` is absent. */
jv run_recorded_summary(const struct run *run, jv metrics, jv commit);
/* Notes that the directory has all the replies of this commit. */
void run_note_base(const struct run *run, jv commit);
/* Sets *out to the run's entry in runs_list, or to absent if it has not been recorded. */
int run_find_recorded(jv *out, struct repo *repo, const struct run *run, struct error *err);

/* Returns 1 if the run has been recorded. The replies and judgements that its last commit has and
 * the directory lacks are then written there again, so that no later commit has fewer. */
int run_restore_removed(struct repo *repo, struct run *run, struct error *err);
/* Returns 0 if the stored verdicts are those of just the stored replies, and 1 if some replies have
 * none. Fails, with no system_code, if a reply has been changed or removed since it was scored. */
int run_check_verdicts(const struct run *run, struct error *err);
#endif
