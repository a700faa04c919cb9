/* Git trees onto the disk. A tree can say anything, so all of it is checked first. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/writer.h"
#include "spec/git_names.h"
#include "store/git.h"
#include "store/tree.h"

/* A whole run holds many tasks, and its items. */
#define RUN_ALLOWANCE 64
#define LONGEST_PATH 2048

struct unpacking {
	struct repo *repo;
	const char *shown;
	size_t allowance; /* how many task folders' worth it may hold */
	git_odb *objects;
	const char *to; /* NULL while it only checks */
	size_t files, folders, bytes;
};

static bool is_harmless(const char *name)
{
	size_t len = strlen(name);

	return len && len <= NAME_MAX && !strchr(name, '/') && strcmp(name, ".") != 0 &&
	       strcmp(name, "..") != 0 && !git_name_is_reserved(name) &&
	       text_valid_utf8(span_of(name)) == len;
}

static int check_entry(struct unpacking *self, const git_tree_entry *entry, const char *path,
		       struct error *err)
{
	git_object_t type = git_tree_entry_type(entry);
	size_t size = 0, most_files = self->allowance * MAX_FOLDER_FILES;

	if (!is_harmless(git_tree_entry_name(entry)) || strlen(path) > LONGEST_PATH)
		return error_set(err, "%s holds '%.120s', which is no safe name for a file",
				 self->shown, path);
	if (git_tree_entry_filemode(entry) == GIT_FILEMODE_LINK || type == GIT_OBJECT_COMMIT)
		return error_set(err, "%s holds the link '%s', where only files may be",
				 self->shown, path);
	if (type == GIT_OBJECT_BLOB &&
	    git_odb_read_header(&size, &type, self->objects, git_tree_entry_id(entry)) < 0)
		return git_failure(err, "cannot read '%s' of %s", path, self->shown);
	self->bytes += size;
	self->files += type == GIT_OBJECT_BLOB;
	self->folders += type != GIT_OBJECT_BLOB;
	if (self->files > most_files || self->folders > 10 * most_files ||
	    self->bytes > self->allowance * MAX_FOLDER_BYTES)
		return error_set(err, "%s is past the limit of %zu files and %zu MiB", self->shown,
				 most_files, self->allowance * (MAX_FOLDER_BYTES >> 20));
	return 0;
}

static int write_entry(struct unpacking *self, const git_tree_entry *entry, const char *path,
		       struct error *err)
{
	char *target = path_join(self->to, path);
	git_object *blob = NULL;
	int result;

	if (git_tree_entry_type(entry) == GIT_OBJECT_TREE)
		result = directory_make(target, err);
	else if (git_tree_entry_to_object(&blob, self->repo->git, entry) < 0)
		result = git_failure(err, "cannot read '%s' of %s", path, self->shown);
	else
		result = writer_save(target, blob_span(blob), false, err);
	if (result == 0 && git_tree_entry_filemode(entry) == GIT_FILEMODE_BLOB_EXECUTABLE &&
	    chmod(target, 0755) < 0)
		result = error_system(err, "cannot write '%s'", target);
	git_object_free(blob);
	free(target);
	return result;
}

static int walk(struct unpacking *self, const git_oid *id, const char *below, struct error *err)
{
	git_tree *tree;
	int result = 0;

	if (git_tree_lookup(&tree, self->repo->git, id) < 0)
		return git_failure(err, "cannot read %s", self->shown);
	for (size_t i = 0; result == 0 && i < git_tree_entrycount(tree); i++) {
		const git_tree_entry *entry = git_tree_entry_byindex(tree, i);
		char *path =
			xformat("%s%s%s", below, *below ? "/" : "", git_tree_entry_name(entry));

		result = (self->to ? write_entry : check_entry)(self, entry, path, err);
		if (result == 0 && git_tree_entry_type(entry) == GIT_OBJECT_TREE)
			result = walk(self, git_tree_entry_id(entry), path, err);
		free(path);
	}
	git_tree_free(tree);
	return result;
}

static int check(struct unpacking *self, const git_oid *tree, struct error *err)
{
	if (git_repository_odb(&self->objects, self->repo->git) < 0)
		return git_failure(err, "cannot read %s", self->shown);

	int result = walk(self, tree, "", err);

	git_odb_free(self->objects);
	if (result < 0 && !*err->hint)
		error_format_hint(err, "assay did not make this; ask whoever it came from");
	return result;
}

static int unpack(struct unpacking *self, const git_oid *tree, const char *to, struct error *err)
{
	char *parent = path_directory(to), *draft = writer_draft_path(parent);
	int result = check(self, tree, err);

	self->to = draft;
	if (result == 0 && (directory_make(draft, err) < 0 || walk(self, tree, "", err) < 0 ||
			    file_rename(draft, to, err) < 0))
		result = -1;
	self->to = NULL;
	directory_remove(draft, ERROR_IGNORED);
	free(draft);
	free(parent);
	return result;
}

int tree_check(struct repo *repo, const git_oid *tree, const char *shown, struct error *err)
{
	return check(&(struct unpacking){ .repo = repo, .shown = shown, .allowance = 1 }, tree,
		     err);
}

int tree_unpack(struct repo *repo, const git_oid *tree, const char *shown, const char *to,
		struct error *err)
{
	return unpack(&(struct unpacking){ .repo = repo, .shown = shown, .allowance = 1 }, tree, to,
		      err);
}

int tree_export(struct repo *repo, const char *commit, const char *folder, const char *to,
		struct error *err)
{
	char *shown = xformat("the commit %.12s%s%s", commit, *folder ? ":" : "", folder);
	struct unpacking self = { .repo = repo,
				  .shown = shown,
				  .allowance = *folder ? 1 : RUN_ALLOWANCE };
	git_tree *root = NULL, *below = NULL;
	git_oid id;
	int result;

	if (git_oid_fromstr(&id, commit) < 0)
		result = git_failure(err, "cannot read %s", shown);
	else if (repo_commit_tree(&root, repo, &id, err) < 0 ||
		 (*folder && repo_tree_at(&below, repo, root, folder, err) < 0))
		result = -1;
	else if (*folder && !below)
		result = error_set(err, "the commit %.12s has no folder '%s'", commit, folder);
	else
		result = unpack(&self, git_tree_id(below ? below : root), to, err);
	git_tree_free(below);
	git_tree_free(root);
	free(shown);
	return result;
}
