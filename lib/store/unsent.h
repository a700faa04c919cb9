#ifndef STORE_UNSENT_H
#define STORE_UNSENT_H
#include "store/git.h"

/* What stays behind when a remote refuses a branch. */

/*
 * Describes the commits up to `ours` that the remote, which is at `theirs` or NULL, lacks. Returns
 * {branch, runs, large_file}: the ids of the runs among them, and {commit, path, bytes} for their
 * largest file if git hosts commonly refuse its size, or else null.
 */
jv unsent_describe(struct repo *repo, const char *branch, const git_oid *ours,
		   const git_oid *theirs);
/* Names the described branches before the message in *err, which is git's. */
void unsent_explain(jv branches, struct error *err);
#endif
