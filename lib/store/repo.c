#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "store/git.h"

/* libgit2 reports some failed writes in its message, and others only by leaving errno set. Returns
 * the code of one that lacked room, or 0. */
static int lack_of_room(const git_error *cause, int code)
{
	static const int codes[] = { ENOSPC, EDQUOT, EFBIG };

	for (size_t i = 0; i < ARRAY_SIZE(codes); i++) {
		if (code == codes[i] || (cause && text_ends(cause->message, strerror(codes[i]))))
			return codes[i];
	}
	return 0;
}

void git_failure_format(struct error *err, const char *format, ...)
{
	int code = errno;
	const git_error *cause = git_error_last();
	struct buf text = BUF_INIT;
	va_list args;

	va_start(args, format);
	buf_vformat(&text, format, args);
	va_end(args);
	errno = code = lack_of_room(cause, code);
	if (code)
		error_format_system(err, "%s", buf_text(&text));
	else
		error_format(err, "%s: %s", buf_text(&text), cause ? cause->message : "git failed");
	if (code == ENOSPC || code == EDQUOT)
		error_format_hint(err, "free some space on the disk that holds the git repository, "
				       "then run the same command again");
	else if (!code && cause && cause->klass == GIT_ERROR_OS)
		error_format_hint(err, "check the repository's permissions and free space");
	buf_release(&text);
}

static int is_promisor(const git_config_entry *entry, void *unused)
{
	(void)unused;
	return text_ends(entry->name, ".promisor");
}

/* git fetches what a partial clone lacks as it is needed, and libgit2 cannot. */
static void explain_missing(struct repo *repo, struct error *err)
{
	git_config *config = NULL;

	if (git_repository_config(&config, repo->git) == 0 &&
	    git_config_foreach(config, is_promisor, NULL) > 0)
		error_format_hint(err, "this is a partial clone: get the rest with "
				       "'git fetch --refetch --no-filter'");
	git_config_free(config);
}

char *repo_own_path(const struct repo *repo, const char *name)
{
	return xformat("%sassay/%s", git_repository_commondir(repo->git), name);
}

int repo_lock(struct repo *repo, const char *name, struct error *err)
{
	char *directory = repo_own_path(repo, ""), *path = repo_own_path(repo, name);

	shared_begin(repo);

	int fd = directory_make(directory, err) < 0 ? -1 : file_lock(path, true, err);

	/* An earlier release made these for their owner alone. */
	shared_adjust(repo, directory);
	shared_adjust(repo, path);
	shared_end(repo);
	free(path);
	free(directory);
	return fd;
}

void repo_free(struct repo *repo)
{
	if (!repo)
		return;
	git_repository_free(repo->git);
	jv_free(repo->bases);
	free(repo);
}

/* The id of the object of that type that a revision leads to; absent if it leads to none. */
static jv peeled_id(struct repo *repo, const char *revision, git_object_t type)
{
	git_object *named = NULL, *peeled = NULL;
	jv id = jv_invalid();

	if (git_revparse_single(&named, repo->git, revision) == 0 &&
	    git_object_peel(&peeled, named, type) == 0)
		id = oid_text(git_object_id(peeled));
	git_object_free(peeled);
	git_object_free(named);
	return id;
}

jv repo_commit_of(struct repo *repo, const char *revision)
{
	return peeled_id(repo, revision, GIT_OBJECT_COMMIT);
}

jv repo_tree_of(struct repo *repo, const char *commit)
{
	return peeled_id(repo, commit, GIT_OBJECT_TREE);
}

jv repo_references(struct repo *repo, const char *prefix)
{
	char *glob = xformat("%s*", prefix);
	git_reference_iterator *names = NULL;
	jv found = jv_object();
	const char *name;
	git_oid id;

	git_reference_iterator_glob_new(&names, repo->git, glob);
	while (names && git_reference_next_name(&name, names) == 0) {
		if (git_reference_name_to_id(&id, repo->git, name) == 0)
			json_set(&found, name + strlen(prefix), oid_text(&id));
	}
	git_reference_iterator_free(names);
	free(glob);
	return found;
}

int tree_object_at(git_object **out, const git_tree *tree, const char *path, git_object_t type)
{
	git_tree_entry *entry = NULL;
	int code = git_tree_entry_bypath(&entry, tree, path), got = -1;

	if (code == GIT_ENOTFOUND || (code == 0 && git_tree_entry_type(entry) != type))
		got = 0;
	else if (code == 0 && git_tree_entry_to_object(out, git_tree_owner(tree), entry) == 0)
		got = 1;
	git_tree_entry_free(entry);
	return got;
}

int repo_object_at(git_object **out, struct repo *repo, const char *commit, const char *path,
		   git_object_t type, struct error *err)
{
	git_tree *tree = NULL;
	git_oid id;
	int got = -1;

	if (git_oid_fromstr(&id, commit) == 0 && repo_commit_tree(&tree, repo, &id, err) == 0)
		got = tree_object_at(out, tree, path, type);
	if (got < 0) {
		git_failure_format(err, "cannot read '%s' in the commit %.12s", path, commit);
		explain_missing(repo, err);
	}
	git_tree_free(tree);
	return got;
}

int repo_tree_at(git_tree **out, struct repo *repo, const git_tree *root, const char *path,
		 struct error *err)
{
	git_tree_entry *entry = NULL;
	int code = root ? git_tree_entry_bypath(&entry, root, path) : GIT_ENOTFOUND;

	*out = NULL;
	/* libgit2 has one code for a name that is absent and for an object that was lost. */
	if (!root || (code == GIT_ENOTFOUND && git_error_last()->klass == GIT_ERROR_TREE))
		return 0;
	if (code == 0 && git_tree_entry_type(entry) == GIT_OBJECT_TREE)
		code = git_tree_lookup(out, repo->git, git_tree_entry_id(entry));
	git_tree_entry_free(entry);
	return code < 0 ? git_failure(err, "cannot read '%s' from git", path) : 0;
}

int repo_commit_tree(git_tree **out, struct repo *repo, const git_oid *commit, struct error *err)
{
	git_commit *found = NULL;
	int result = 0;

	if (git_commit_lookup(&found, repo->git, commit) < 0 || git_commit_tree(out, found) < 0)
		result = git_failure(err, "cannot read the commit %.12s", git_oid_tostr_s(commit));
	git_commit_free(found);
	return result;
}

jv oid_text(const git_oid *id)
{
	return json_from_text(id ? git_oid_tostr_s(id) : NULL);
}

git_oid oid_of(const char *text)
{
	git_oid id = { { 0 } };

	git_oid_fromstr(&id, text);
	return id;
}

char *work_tree_prefix(git_repository *git, const char *folder)
{
	const char *top = git_repository_workdir(git);
	char *real = realpath(folder, NULL), *below = xformat("%s/", real ? real : "");
	char *prefix = top && text_starts(below, top) ? xstrdup(below + strlen(top)) : NULL;

	free(below);
	free(real);
	return prefix;
}

struct span blob_span(const git_object *blob)
{
	return (struct span){ git_blob_rawcontent((const git_blob *)blob),
			      (size_t)git_blob_rawsize((const git_blob *)blob) };
}

int repo_read_json(jv *out, struct repo *repo, const char *commit, const char *path,
		   struct error *err)
{
	git_object *blob;
	int got = repo_object_at(&blob, repo, commit, path, GIT_OBJECT_BLOB, err);

	*out = jv_invalid();
	if (got <= 0)
		return got;
	got = json_parse(out, blob_span(blob), JSON_ENVELOPE, err);
	git_object_free(blob);
	return got < 0 ? error_prefix(err, "%.12s:%s", commit, path) : 0;
}

int repo_read(struct buf *out, struct repo *repo, const char *commit, const char *path,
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
