#ifndef STORE_ATTEMPTS_H
#define STORE_ATTEMPTS_H
#include "store/git.h"

/* The history of branches of runs, and the current attempt of each run. An attempt supersedes its
 * ancestors. Of attempts that diverged, the one with the most progress is current, and among equals
 * the one that was shared first. Timestamps play no part, so all clones agree. */
struct attempts;

#define ATTEMPT_TRAILER "\nRun-Id: "

/* The run that a commit is an attempt at; absent for another kind, such as a merge. */
jv attempt_run_id(const git_commit *commit);

struct attempts *attempts_new(struct repo *repo);
/* Adds the history of a commit. Add a remote's tip before a local one that has diverged from it. */
void attempts_add(struct attempts *self, const git_oid *tip, const char *branch);
/* Frees self, and returns an object from each run_id to its place (see runs_list). A run comes
 * after those that it was recorded after. */
jv attempts_finish(struct attempts *self);
/* The places of the runs in the histories of two commits of a branch. Either may be NULL. */
jv attempts_at(struct repo *repo, const char *branch, const git_oid *theirs, const git_oid *ours);

/* Merges a history that has diverged into the branch. The caller holds the lock. */
int attempts_merge(struct repo *repo, const struct branch *branch, const git_oid *theirs,
		   struct error *err);
#endif
