#include "store/provenance.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "spec/folder.h"
#include "store/git.h"

#define TAG_PREFIX "refs/tags/"
#define RELEASE_HINT "commit the task, and tag that commit: git tag -a v1.0.0 -m v1.0.0"

jv provenance_of_registry(void)
{
	return JSON_OBJECT({ "verified_by", jv_string("registry") });
}

/* Takes the file out of *sums, if it is listed there as it is. */
static int check_sum(void *sums, const char *relative, const char *path, bool executable,
		     struct error *err)
{
	struct digest digest;

	(void)executable;
	if (digest_of_file(&digest, path, err) < 0)
		return -1;
	if (!json_has_text(*(jv *)sums, relative, digest.hex))
		return error_set(err, "its '%s' is not as it was when assay was built", relative);
	json_set(sums, relative, jv_invalid());
	return 0;
}

int provenance_of_catalogue(jv *out, const char *name, const char *copy, struct error *err)
{
	char *prefix = xformat("  %s/", name);
	jv sums = jv_object(), relative, sum;

	for (const char *const *line = catalogue_sums; *line; line++) {
		struct span hex = { *line, strcspn(*line, " ") };

		if (text_starts(*line + hex.len, prefix))
			json_set(&sums, *line + hex.len + strlen(prefix), json_from_span(hex));
	}

	int result = folder_each(copy, check_sum, &sums, err);

	json_each_member(sums, relative, sum) {
		if (result == 0)
			result = error_set(err, "its '%s' has gone since assay was built",
					   json_text(relative));
	}
	jv_free(sums);
	free(prefix);
	if (result < 0)
		return error_hint(err, "install assay again, or run a copy as a task of your own");
	*out = JSON_OBJECT({ "verified_by", jv_string("catalogue") });
	return 0;
}

bool provenance_is_release(const char *tag)
{
	for (const char *mark = "v.."; *mark; mark++) {
		if (*tag++ != *mark)
			return false;

		size_t digits = strspn(tag, "0123456789");

		if (!digits || (digits > 1 && *tag == '0'))
			return false;
		tag += digits;
	}
	return !*tag;
}

struct release {
	git_repository *git;
	git_oid head, commit;
	char *tag;
	git_object *tree;   /* the task's folder at the tag */
	const char *folder; /* and as it is now */
	struct error *err;
};

static int consider_tag(const char *name, git_oid *id, void *context)
{
	struct release *best = context;
	git_object *commit = NULL;
	git_tag *tag = NULL;

	name += strlen(TAG_PREFIX);
	if (provenance_is_release(name) && (!best->tag || strverscmp(name, best->tag) > 0) &&
	    git_tag_lookup(&tag, best->git, id) == 0 &&
	    git_object_peel(&commit, (git_object *)tag, GIT_OBJECT_COMMIT) == 0 &&
	    (git_oid_equal(git_object_id(commit), &best->head) ||
	     git_graph_descendant_of(best->git, &best->head, git_object_id(commit)) == 1)) {
		free(best->tag);
		best->tag = xstrdup(name);
		best->commit = *git_object_id(commit);
	}
	git_object_free(commit);
	git_tag_free(tag);
	return 0;
}

static int find_release(struct release *release, struct error *err)
{
	if (git_reference_name_to_id(&release->head, release->git, "HEAD") == 0 &&
	    git_tag_foreach(release->git, consider_tag, release) < 0)
		return git_failure(err, "cannot read the tags");
	if (release->tag)
		return 0;
	error_format(err, "its repository has no annotated tag vX.Y.Z at or before HEAD");
	return error_hint(err, RELEASE_HINT);
}

static int find_tree(struct release *release, struct error *err)
{
	char *prefix = work_tree_prefix(release->git, release->folder);
	char *revision = xformat("%s:%s", git_oid_tostr_s(&release->commit), prefix ? prefix : "");
	bool found = prefix && git_revparse_single(&release->tree, release->git, revision) == 0 &&
		     git_object_type(release->tree) == GIT_OBJECT_TREE;

	free(revision);
	free(prefix);
	return found ? 0 : error_set(err, "its folder is not in the release %s", release->tag);
}

static bool same_but_for_line_ends(struct span a, struct span b)
{
	if (text_valid_utf8(a) != a.len)
		return false;
	while (a.len && b.len) {
		a = span_after(a, span_starts(a, "\r\n"));
		b = span_after(b, span_starts(b, "\r\n"));
		if (*a.data != *b.data)
			return false;
		a = span_after(a, 1);
		b = span_after(b, 1);
	}
	return !a.len && !b.len;
}

/* What a link leads to is one of the folder's files, and is compared in its own right. */
static bool same_link(const struct release *release, const char *relative, struct span target)
{
	char *path = path_join(release->folder, relative), *now = xalloc(target.len + 1);
	bool same = readlink(path, now, target.len + 1) == (ssize_t)target.len &&
		    memcmp(now, target.data, target.len) == 0;

	free(now);
	free(path);
	return same;
}

static int compare_file(void *context, const char *relative, const char *path, bool executable,
			struct error *err)
{
	const struct release *release = context;
	git_tree_entry *entry = NULL;
	git_object *blob = NULL;
	struct buf bytes = BUF_INIT;
	int result = file_read(&bytes, path, MAX_FOLDER_BYTES, err);

	(void)executable;
	if (result == 0 &&
	    (git_tree_entry_bypath(&entry, (git_tree *)release->tree, relative) < 0 ||
	     git_object_lookup(&blob, release->git, git_tree_entry_id(entry), GIT_OBJECT_BLOB) < 0))
		result =
			error_set(err, "its '%s' is not in the release %s", relative, release->tag);
	if (result == 0) {
		struct span now = span_of_buf(&bytes), then = blob_span(blob);

		if (git_tree_entry_filemode(entry) == GIT_FILEMODE_LINK
			    ? !same_link(release, relative, then)
			    : !span_equal(now, then) && !same_but_for_line_ends(now, then))
			result = error_set(err, "its '%s' differs from that of the release %s",
					   relative, release->tag);
	}
	git_object_free(blob);
	git_tree_entry_free(entry);
	buf_release(&bytes);
	return result;
}

static int check_present(const char *parent, const git_tree_entry *entry, void *context)
{
	const struct release *release = context;
	char *path = xformat("%s/%s%s", release->folder, parent, git_tree_entry_name(entry));
	int result = 0;

	if (git_tree_entry_type(entry) == GIT_OBJECT_BLOB && !file_is_regular(path)) {
		error_format(release->err, "it lacks the '%s%s' of the release %s", parent,
			     git_tree_entry_name(entry), release->tag);
		result = GIT_EUSER;
	}
	free(path);
	return result;
}

static int compare_release(struct release *release, const char *copy, struct error *err)
{
	if (find_release(release, err) < 0)
		return -1;

	int code = find_tree(release, err) < 0 || folder_each(copy, compare_file, release, err) < 0
			   ? GIT_EUSER
			   : git_tree_walk((git_tree *)release->tree, GIT_TREEWALK_PRE,
					   check_present, release);

	if (code == GIT_EUSER)
		return error_hint(err, "undo the change, or commit it and tag a higher release");
	return code < 0 ? git_failure(err, "cannot read the release %s", release->tag) : 0;
}

int provenance_of_path(jv *out, const char *folder, const char *copy, struct error *err)
{
	struct release release = { .folder = folder, .err = err };

	store_start();

	int result = store_open(&release.git, folder, 0);

	if (result == GIT_ENOTFOUND) {
		error_format(err, "its folder is in no git repository");
		error_format_hint(err, RELEASE_HINT);
	} else if (result < 0) {
		git_failure_format(err, "cannot open its repository");
	} else if ((result = compare_release(&release, copy, err)) == 0) {
		*out = JSON_OBJECT({ "verified_by", jv_string("tag") },
				   { "release_tag", jv_string(release.tag) },
				   { "release_commit", oid_text(&release.commit) });
	}
	free(release.tag);
	git_object_free(release.tree);
	git_repository_free(release.git);
	return result < 0 ? -1 : 0;
}
