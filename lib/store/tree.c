#include "store/tree.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/worker.h"
#include "spec/credentials.h"
#include "store/layout.h"

#define LINES_IN_FILE 1000
#define BYTES_IN_FILE ((size_t)32 << 20)
#define FILES_AT_ONCE 3
#define GZIP_MAGIC "\x1f\x8b"

/* A full file of lines, which is hashed, packed and synced while the next is being written. */
struct pending_blob {
	struct worker worker;
	git_writestream *stream;
	char *path;
	git_oid id;
};

struct tree {
	struct repo *repo;
	struct edits files;
	/* The file of lines that is being written. */
	git_writestream *stream;
	const char *folder;
	size_t lines;	    /* in the whole folder */
	size_t part, bytes; /* which file of its thousand lines it is, and its size so far */
	struct pending_blob pending[FILES_AT_ONCE];
	size_t blobs_started;
};

struct tree *tree_new(struct repo *repo)
{
	struct tree *tree = xalloc(sizeof(*tree));

	tree->repo = repo;
	shared_begin(repo);
	return tree;
}

/* Fails if `variable`, the name of a secret that was found in the file, is not NULL. */
static int refuse_secret(const char *path, const char *variable, struct error *err)
{
	return variable ? credentials_refuse(err, variable, "'%s'", path) : 0;
}

static void warn_if_large(const char *path, size_t size)
{
	if (size > LARGE_FILE_BYTES)
		warning("'%s' is committed with a file of %zu MB; hosts such as GitHub refuse a "
			"branch that has one over %zu MB",
			path, size / 1000000, LARGE_FILE_BYTES / 1000000);
}

int tree_add_file(struct tree *tree, const char *path, const char *source, bool executable,
		  struct error *err)
{
	struct buf bytes = BUF_INIT;
	int result = file_read(&bytes, source, MAX_FOLDER_BYTES, err);
	git_oid id;

	if (result == 0 && span_starts(span_of_buf(&bytes), GZIP_MAGIC))
		result = refuse_secret(path, credentials_in_file(source), err);
	if (result == 0)
		result = refuse_secret(path, credentials_in(span_of_buf(&bytes)), err);
	if (result == 0) {
		warn_if_large(path, bytes.len);
		if (git_blob_create_from_buffer(&id, tree->repo->git, buf_text(&bytes), bytes.len) <
		    0)
			result = git_failure(err, "cannot store '%s' in git", path);
		else
			edits_put(&tree->files, xstrdup(path), &id,
				  executable ? GIT_FILEMODE_BLOB_EXECUTABLE : GIT_FILEMODE_BLOB);
	}
	buf_release(&bytes);
	return result;
}

static int store_blob(void *context, struct error *err)
{
	struct pending_blob *blob = context;

	if (git_blob_create_from_stream_commit(&blob->id, blob->stream) < 0)
		return git_failure(err, "cannot store '%s' in git", blob->path);
	return 0;
}

static int await_blob(struct tree *tree, struct pending_blob *blob, struct error *err)
{
	if (worker_wait(&blob->worker, err) < 0)
		return -1;
	if (blob->path)
		edits_put(&tree->files, blob->path, &blob->id, GIT_FILEMODE_BLOB);
	blob->path = NULL;
	return 0;
}

/* The names sort in the order of the lines, by bytes and in any locale. The caller frees it. */
static char *path_of_lines(const struct tree *tree)
{
	size_t thousand = (tree->lines - 1) / LINES_IN_FILE;

	if (!tree->part)
		return xformat("%s/%04zu.jsonl", tree->folder, thousand);
	return xformat("%s/%04zu.part%03zu.jsonl", tree->folder, thousand, tree->part);
}

static int end_lines(struct tree *tree, struct error *err)
{
	if (!tree->stream)
		return 0;

	struct pending_blob *blob = &tree->pending[tree->blobs_started++ % FILES_AT_ONCE];

	if (await_blob(tree, blob, err) < 0)
		return -1;
	blob->path = path_of_lines(tree);
	blob->stream = tree->stream;
	if (worker_start(&blob->worker, store_blob, blob, err) < 0)
		return -1;
	tree->stream = NULL;
	return 0;
}

int tree_add_line(struct tree *tree, const char *folder, struct span line, struct error *err)
{
	bool same = tree->folder && strcmp(tree->folder, folder) == 0;
	bool starts_thousand = !same || tree->lines % LINES_IN_FILE == 0;

	if (refuse_secret(folder, credentials_in(line), err) < 0)
		return -1;
	if (starts_thousand || tree->bytes + line.len >= BYTES_IN_FILE) {
		if (end_lines(tree, err) < 0)
			return -1;
		tree->lines = same ? tree->lines : 0;
		tree->part = starts_thousand ? 0 : tree->part + 1;
		tree->bytes = 0;
		tree->folder = folder;
		if (git_blob_create_from_stream(&tree->stream, tree->repo->git, NULL) < 0)
			return git_failure(err, "cannot store '%s' in git", folder);
	}
	tree->lines++;
	tree->bytes += line.len + 1;
	warn_if_large(folder, line.len);
	if (tree->stream->write(tree->stream, line.data, line.len) < 0 ||
	    tree->stream->write(tree->stream, "\n", 1) < 0)
		return git_failure(err, "cannot store '%s' in git", folder);
	return 0;
}

int tree_write(git_oid *out, struct tree *tree, struct error *err)
{
	if (end_lines(tree, err) < 0)
		return -1;
	for (size_t i = 0; i < FILES_AT_ONCE; i++) {
		if (await_blob(tree, &tree->pending[i], err) < 0)
			return -1;
	}
	if (git_tree_create_updated(out, tree->repo->git, NULL, tree->files.count,
				    tree->files.list) < 0)
		return git_failure(err, "cannot store the files in git");
	return 0;
}

void tree_free(struct tree *tree)
{
	if (!tree)
		return;
	for (size_t i = 0; i < FILES_AT_ONCE; i++) {
		worker_wait(&tree->pending[i].worker, ERROR_IGNORED);
		free(tree->pending[i].path);
	}
	if (tree->stream)
		tree->stream->free(tree->stream);
	edits_release(&tree->files);
	shared_end(tree->repo);
	free(tree);
}
