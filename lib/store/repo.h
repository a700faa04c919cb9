#ifndef STORE_REPO_H
#define STORE_REPO_H
#include "base/json.h"

/* The git repository that holds assay's branches. Commits are named by their ids in hex. */
struct repo;

/* Opens the one at `path`, or else at $ASSAY_REPO, or else the enclosing one. If none was named
 * and none encloses us, err->system_code is ENOENT. */
int repo_open(struct repo **out, const char *path, struct error *err);
/* Opens the repository, or sets *out to NULL if none was named and none encloses us. */
int repo_open_if_any(struct repo **out, const char *path, struct error *err);
/* The path of a file of assay's own inside the git directory. The caller frees it. */
char *repo_own_path(const struct repo *repo, const char *name);
void repo_free(struct repo *repo);

/* The id of the commit that a revision means; absent if it means none. */
jv repo_commit_of(struct repo *repo, const char *revision);
/* The id of a commit's tree; absent if there is no such commit. */
jv repo_tree_of(struct repo *repo, const char *commit);
/* Appends one of a commit's files. Fails if it has none of that name. */
int repo_read(struct buf *out, struct repo *repo, const char *commit, const char *path,
	      struct error *err);
/* Reads a JSON object from a commit's file. Sets *out to absent if there is no such file. */
int repo_read_json(jv *out, struct repo *repo, const char *commit, const char *path,
		   struct error *err);
#endif
