#ifndef COMPAT_SUBMISSION_H
#define COMPAT_SUBMISSION_H
#include "store/repo.h"

/*
 * A bundle is a folder with a run's metrics.json and a manifest that says who measured what, and
 * in which commit.
 */

#define SUBMISSION_FILE "submission.yaml"
#define SUBMISSION_SCHEMA 4

/* Sets *out to the manifest for a recorded run, with a blank submitter, and appends the run's
 * metrics.json. A run that may not be submitted is refused, with the reason. */
int submission_describe(jv *out, struct buf *metrics, struct repo *repo, const char *commit,
			struct error *err);
/* A bundle's id and its folder's name, which follow from the rest of its manifest. */
jv submission_id(jv manifest);
jv submission_folder(jv manifest);

/* Appends to the list *runs the directories below `root` whose run_meta.json says that they hold
 * the task, and the player unless that is NULL. Fails if there is none. */
int submission_find(jv *runs, const char *root, const char *task, const char *player,
		    struct error *err);
/* Sets *out to the commit of the run that a name, id, directory or commit stands for. */
int submission_commit(jv *out, struct repo *repo, const char *run, struct error *err);
/* Writes the bundle to `folder`, and sets *out to its submitter: that of the bundle that was
 * there, with the keys of `submitter` laid over it. */
int submission_write(jv *out, const char *folder, jv manifest, struct span metrics, jv submitter,
		     struct error *err);

struct submission_checks {
	struct repo *repo; /* NULL outside a repository */
	const char *repo_path;
	bool release; /* the task's release must be here, and be the bundle's */
};

/* Sets *out to a list of {path, valid, errors, warnings}: the bundle at `path`, or those in it. */
int submission_validate(jv *out, const char *path, const struct submission_checks *checks,
			struct error *err);
#endif
