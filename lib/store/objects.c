#include "store/objects.h"

#include <stdlib.h>

#include "store/git.h"

int objects_read(struct buf *out, struct repo *repo, const char *commit, const char *path,
		 struct error *err)
{
	git_object *blob;
	int got = repo_object_at(&blob, repo, commit, path, GIT_OBJECT_BLOB, err);

	if (got <= 0)
		return got < 0 ? -1 : error_set(err, "the commit %.12s has no %s", commit, path);
	buf_add_span(out, blob_span(blob));
	git_object_free(blob);
	return 0;
}

jv objects_tree_id(struct repo *repo, const char *commit)
{
	char *revision = xformat("%s^{tree}", commit);
	git_object *tree = NULL;
	jv id = git_revparse_single(&tree, repo->git, revision) == 0 ? oid_text(git_object_id(tree))
								     : jv_invalid();

	git_object_free(tree);
	free(revision);
	return id;
}
