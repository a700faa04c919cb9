#include "spec/folder.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/places.h"
#include "base/writer.h"
#include "spec/git_names.h"

/* Enough for the largest task beside a virtual environment that is left out of it. */
#define MOST_LISTED (20 * MAX_FOLDER_FILES)

struct folder_walk {
	const char *root;
	char *real_root;
	const char *below; /* the directory being read, relative to root */
	jv omitted;
	size_t files, bytes;
	folder_visitor *visit;
	void *context;
};

static bool is_left_out(const char *relative, const char *name)
{
	return strcasecmp(name, ".git") == 0 || strcmp(name, ".DS_Store") == 0 ||
	       strcmp(name, "__pycache__") == 0 || strcmp(relative, ".env") == 0 ||
	       text_starts(name, WRITER_DRAFT_PREFIX);
}

static bool is_run_or_cache(const char *directory)
{
	return file_exists_in(directory, RUN_META_FILE) ||
	       file_exists_in(directory, RUN_PREDICT_LOCK) ||
	       file_exists_in(directory, RUN_SCORE_LOCK) ||
	       file_exists_in(directory, PLACE_CACHE_TAG);
}

static int follow_link(struct stat *info, const struct folder_walk *walk, const char *path,
		       struct error *err)
{
	char *real = realpath(path, NULL), *prefix = path_join(walk->real_root, "");
	int result = 0;

	if (!real || !text_starts(real, prefix))
		result = error_set(err, "the link '%s' leads out of the task's folder, or nowhere",
				   path);
	else if (stat(real, info) < 0 || !S_ISREG(info->st_mode) ||
		 strstr(real + strlen(prefix) - 1, "/.git/"))
		result = error_set(err, "the link '%s' does not lead to one of the task's files",
				   path);
	free(prefix);
	free(real);
	return result < 0 ? error_hint(err, "put a copy in its place") : 0;
}

static int count_file(struct folder_walk *walk, const struct stat *info, struct error *err)
{
	walk->bytes += (size_t)info->st_size;
	if (++walk->files <= MAX_FOLDER_FILES && walk->bytes <= MAX_FOLDER_BYTES)
		return 0;
	error_format(err, "the task's folder '%s' is past the limit of %d files and %zu MiB",
		     walk->root, MAX_FOLDER_FILES, MAX_FOLDER_BYTES >> 20);
	return error_hint(err,
			  "give the task a folder of its own, and pass large data with --dataset");
}

static int visit_name(void *context, const char *name, struct error *err);

static int visit_path(struct folder_walk *walk, const char *relative, const char *path,
		      struct error *err)
{
	struct stat info;

	if (text_valid_utf8(span_of(relative)) != strlen(relative)) {
		error_format(err, "the name of '%s' is not UTF-8", path);
		return error_hint(err, "rename that file");
	}
	if (lstat(path, &info) < 0)
		return error_system(err, "cannot read '%s'", path);
	if (S_ISLNK(info.st_mode) && follow_link(&info, walk, path, err) < 0)
		return -1;
	if ((S_ISDIR(info.st_mode) || S_ISREG(info.st_mode)) && git_name_check(path, err) < 0)
		return -1;
	if (S_ISDIR(info.st_mode)) {
		const char *above = walk->below;

		if (is_run_or_cache(path))
			return 0;
		walk->below = relative;

		int result = directory_each(path, visit_name, walk, err);

		walk->below = above;
		return result;
	}
	if (!S_ISREG(info.st_mode)) {
		error_format(err, "'%s' is neither a file nor a directory", path);
		return error_hint(err, "move it out of the task's folder");
	}
	if (count_file(walk, &info, err) < 0)
		return -1;
	return walk->visit ? walk->visit(walk->context, relative, path, info.st_mode & S_IXUSR, err)
			   : 0;
}

static int visit_name(void *context, const char *name, struct error *err)
{
	struct folder_walk *walk = context;
	char *relative = path_from(walk->below, name), *path = path_join(walk->root, relative);
	bool is_omitted = is_left_out(relative, name) || json_has(walk->omitted, relative);
	int result = is_omitted ? 0 : visit_path(walk, relative, path, err);

	free(path);
	free(relative);
	return result;
}

int folder_each(const char *root, folder_visitor *visit, void *context, struct error *err)
{
	return folder_each_except(root, jv_invalid(), visit, context, err);
}

int folder_each_except(const char *root, jv omitted, folder_visitor *visit, void *context,
		       struct error *err)
{
	struct folder_walk walk = {
		.root = root, .real_root = realpath(root, NULL), .below = ".", .omitted = omitted
	};

	if (!walk.real_root)
		return error_system(err, "cannot read the directory '%s'", root);

	/* A first pass reads no file, so that a folder past the limits is refused quickly. */
	int result = directory_each(root, visit_name, &walk, err);

	walk.files = walk.bytes = 0;
	walk.visit = visit;
	walk.context = context;
	if (result == 0)
		result = directory_each(root, visit_name, &walk, err);
	free(walk.real_root);
	return result;
}

static void add_paths(jv *paths, const char *root, const char *below)
{
	char *directory = path_join(root, below);
	jv names = directory_names(directory), name;
	struct stat info;

	json_each(names, i, name) {
		char *relative = path_from(below, json_text(name)),
		     *path = path_join(root, relative);
		bool is_wanted = json_length(*paths) < MOST_LISTED &&
				 !is_left_out(relative, json_text(name)) && lstat(path, &info) == 0;

		if (is_wanted && !S_ISDIR(info.st_mode))
			json_set(paths, relative, jv_true());
		else if (is_wanted && !is_run_or_cache(path))
			add_paths(paths, root, relative);
		free(path);
		free(relative);
	}
	jv_free(names);
	free(directory);
}

jv folder_paths(const char *root)
{
	jv paths = jv_object();

	add_paths(&paths, root, ".");
	return paths;
}

bool folder_is_stored(const char *root)
{
	return file_exists_in(root, "../../" RUN_META_FILE) ||
	       file_exists_in(root, "../" PLACE_CACHE_TAG);
}

static int list_file(void *listing, const char *relative, const char *path, bool executable,
		     struct error *err)
{
	struct digest digest;

	if (digest_of_file(&digest, path, err) < 0)
		return -1;
	json_set(listing, relative, JV_ARRAY(jv_string(digest.hex), jv_bool(executable)));
	return 0;
}

static int digest_except(struct digest *out, const char *root, jv omitted, struct error *err)
{
	jv listing = jv_object();
	int result = folder_each_except(root, omitted, list_file, &listing, err);

	if (result == 0)
		*out = digest_of_json(listing);
	jv_free(listing);
	return result;
}

static int copy_file(void *to, const char *relative, const char *path, bool executable,
		     struct error *err)
{
	char *target = path_join(to, relative);
	int result = writer_copy(path, target, err);

	if (result == 0 && executable && chmod(target, 0755) < 0)
		result = error_system(err, "cannot write '%s'", target);
	free(target);
	return result;
}

static int copy_except(const char *root, jv omitted, const char *to, struct error *err)
{
	char *parent = path_directory(to), *draft = writer_draft_path(parent);
	int result = 0;

	/* If another process got there first, its copy is as good. */
	if (directory_make(draft, err) < 0 ||
	    folder_each_except(root, omitted, copy_file, draft, err) < 0 ||
	    (file_rename(draft, to, err) < 0 && err->system_code != ENOTEMPTY))
		result = -1;
	directory_remove(draft, ERROR_IGNORED);
	free(draft);
	free(parent);
	return result;
}

int folder_copy(const char *root, const char *to, struct error *err)
{
	return copy_except(root, jv_invalid(), to, err);
}

static bool has_digest(const char *root, const struct digest *wanted)
{
	struct digest found;

	return digest_except(&found, root, jv_invalid(), ERROR_IGNORED) == 0 &&
	       strcmp(found.hex, wanted->hex) == 0;
}

int folder_cache(struct digest *out, const char *root, struct error *err)
{
	return folder_cache_except(out, root, jv_invalid(), err);
}

int folder_cache_except(struct digest *out, const char *root, jv omitted, struct error *err)
{
	char *path;
	int result = 0;

	if (digest_except(out, root, omitted, err) < 0 ||
	    place_in_cache_folder(&path, "tasks", out->hex, err) < 0)
		return -1;

	bool present = file_exists(path);

	if (!present || !has_digest(path, out)) {
		if ((present && directory_remove(path, err) < 0) ||
		    copy_except(root, omitted, path, err) < 0) {
			result = -1;
		} else if (!has_digest(path, out)) {
			error_format(err, "the task's folder '%s' changed while it was being read",
				     root);
			result = error_hint(
				err, "let nothing write there, such as this command's output");
		}
	}
	free(path);
	return result;
}

int folder_cached(char **out, const char *digest, struct error *err)
{
	char *path;

	if (!digest_is_valid(digest)) {
		error_format(err, "the record names no pinned task");
		return error_hint(err, "pipe it from 'assay resolve'");
	}
	if (place_in_cache_folder(&path, "tasks", digest, err) < 0)
		return -1;
	if (file_is_directory(path)) {
		*out = path;
		return 0;
	}
	free(path);
	error_format(err, "the task with the digest %.12s is not in the cache", digest);
	return error_hint(err, "run 'assay resolve' again here, with the same ASSAY_CACHE");
}

int folder_inside(char **out, const char *root, const char *relative, struct error *err)
{
	char *framed = xformat("/%s/", relative);
	bool outside = *relative == '/' || strstr(framed, "/../");

	free(framed);
	if (outside)
		return error_set(err, "'%s' lies outside the task's folder", relative);
	*out = path_from(root, relative);
	return 0;
}
