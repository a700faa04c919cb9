/* The files of the registry's entries. */
#include <stdlib.h>

#include "base/file.h"
#include "base/places.h"
#include "base/writer.h"
#include "spec/folder.h"
#include "store/layout.h"

static int read_built_in(struct buf *out, const char *root, const char *file, struct error *err)
{
	char *path = file ? path_join(root, file) : xstrdup(root);
	int got = file_exists(path);

	if (got && file_read(out, path, MAX_FOLDER_BYTES, err) < 0)
		got = -1;
	free(path);
	return got;
}

int registry_read(struct buf *out, struct registry *registry, jv entry, const char *file,
		  struct error *err)
{
	const char *built_in = json_get_text(entry, "path", NULL);
	git_object *blob = NULL;
	git_tree *tree = NULL;
	int got = -1;

	if (built_in)
		return read_built_in(out, built_in, file, err);

	git_oid id = oid_of(json_get_text(entry, "id", ""));

	if (!file && git_object_lookup(&blob, registry->repo->git, &id, GIT_OBJECT_BLOB) == 0)
		got = 1;
	else if (file && git_tree_lookup(&tree, registry->repo->git, &id) == 0)
		got = tree_object_at(&blob, tree, file, GIT_OBJECT_BLOB);
	if (got > 0)
		buf_add_span(out, blob_span(blob));
	git_object_free(blob);
	git_tree_free(tree);
	return got < 0 ? git_failure(err, "cannot read '%s'", json_get_text(entry, "ref", ""))
		       : got;
}

int registry_export(struct registry *registry, jv entry, const char *to, struct error *err)
{
	const char *built_in = json_get_text(entry, "path", NULL);

	if (directory_has_entries(to) || (file_exists(to) && !file_is_directory(to))) {
		error_format(err, "'%s' is there already", to);
		return error_hint(err, "move it away, or name a new folder with --output");
	}
	if (built_in)
		return folder_copy(built_in, to, err);

	git_oid id = oid_of(json_get_text(entry, "id", ""));

	return tree_unpack(registry->repo, &id, json_get_text(entry, "ref", ""), to, err);
}

int registry_cache(struct digest *out, struct registry *registry, jv entry, struct error *err)
{
	const char *built_in = json_get_text(entry, "path", NULL);
	char *scratch;

	if (built_in)
		return folder_cache(out, built_in, err);
	if (place_in_cache(&scratch, "unpacked", err) < 0)
		return -1;

	char *folder = writer_draft_path(scratch);
	bool failed = registry_export(registry, entry, folder, err) < 0 ||
		      folder_cache(out, folder, err) < 0;

	directory_remove(folder, ERROR_IGNORED);
	free(folder);
	free(scratch);
	return failed ? -1 : 0;
}
