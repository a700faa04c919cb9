/* The files of the registry's entries. */
#include <stdlib.h>

#include "base/file.h"
#include "base/places.h"
#include "base/writer.h"
#include "spec/folder.h"
#include "store/layout.h"

static git_oid id_of(jv entry)
{
	git_oid id = { { 0 } };

	git_oid_fromstr(&id, json_get_text(entry, "id", ""));
	return id;
}

static int read_built_in(struct buf *out, const char *root, const char *file, struct error *err)
{
	char *path = file ? path_join(root, file) : xstrdup(root);
	int got = file_exists(path);

	if (got && file_read(out, path, MAX_FOLDER_BYTES, err) < 0)
		got = -1;
	free(path);
	return got;
}

/* Returns 1, and turns *id from a tree's into that of its file. */
static int find_file(git_oid *id, struct repo *repo, const char *file)
{
	git_tree_entry *entry = NULL;
	git_tree *tree;

	if (git_tree_lookup(&tree, repo->git, id) < 0)
		return -1;

	bool found = git_tree_entry_bypath(&entry, tree, file) == 0 &&
		     git_tree_entry_type(entry) == GIT_OBJECT_BLOB;

	if (found)
		*id = *git_tree_entry_id(entry);
	git_tree_entry_free(entry);
	git_tree_free(tree);
	return found;
}

int registry_read(struct buf *out, struct registry *registry, jv entry, const char *file,
		  struct error *err)
{
	const char *built_in = json_get_text(entry, "path", NULL);
	git_object *blob;

	if (built_in)
		return read_built_in(out, built_in, file, err);

	git_oid id = id_of(entry);
	int got = file ? find_file(&id, registry->repo, file) : 1;

	if (got == 0)
		return 0;
	if (got < 0 || git_object_lookup(&blob, registry->repo->git, &id, GIT_OBJECT_BLOB) < 0)
		return git_failure(err, "cannot read '%s'", json_get_text(entry, "ref", ""));
	buf_add_span(out, blob_span(blob));
	git_object_free(blob);
	return 1;
}

int registry_export(struct registry *registry, jv entry, const char *to, struct error *err)
{
	const char *built_in = json_get_text(entry, "path", NULL);
	jv present = directory_names(to);
	bool taken = json_length(present) || (file_exists(to) && !file_is_directory(to));

	jv_free(present);
	if (taken) {
		error_format(err, "'%s' is there already", to);
		return error_hint(err, "move it away, or name a new folder with --output");
	}
	if (built_in)
		return folder_copy(built_in, to, err);

	git_oid id = id_of(entry);

	return tree_unpack(registry->repo, &id, json_get_text(entry, "ref", ""), to, err);
}

int registry_cache(struct digest *out, struct registry *registry, jv entry, struct error *err)
{
	const char *built_in = json_get_text(entry, "path", NULL);
	struct error ignored = ERROR_INIT;
	char *scratch;

	if (built_in)
		return folder_cache(out, built_in, err);
	if (place_in_cache(&scratch, "unpacked", err) < 0)
		return -1;

	char *folder = writer_draft_path(scratch);
	int result = 0;

	if (registry_export(registry, entry, folder, err) < 0 || folder_cache(out, folder, err) < 0)
		result = -1;
	directory_remove(folder, &ignored);
	free(folder);
	free(scratch);
	return result;
}
