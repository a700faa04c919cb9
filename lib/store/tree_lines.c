/* Reading the records in a commit's folder of JSON Lines files. */
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "store/git.h"
#include "store/tree.h"

/* The first release split files by lines alone. One that is larger than this is read in pieces. */
#define WHOLE_FILE_BYTES ((size_t)64 << 20)
#define PIECE_BYTES ((size_t)1 << 20)

struct tree_lines {
	struct stream base;
	struct repo *repo;
	git_odb *objects;
	char *place, *name;
	git_object *folder;
	size_t position;
	/* The file that is being read: either whole, or a stream and the bytes taken from it. */
	git_object *blob;
	git_odb_stream *pieces;
	struct buf taken;
	struct span rest; /* what is in memory and has not been parsed */
};

static void close_file(struct tree_lines *self)
{
	git_object_free(self->blob);
	git_odb_stream_free(self->pieces);
	self->blob = NULL;
	self->pieces = NULL;
}

/* libgit2 streams only loose objects. */
static bool open_pieces(struct tree_lines *self, const git_oid *id)
{
	git_object_t type;
	size_t size;

	return git_odb_read_header(&size, &type, self->objects, id) == 0 &&
	       type == GIT_OBJECT_BLOB && size > WHOLE_FILE_BYTES &&
	       git_odb_open_rstream(&self->pieces, &size, &type, self->objects, id) == 0;
}

static int next_file(struct tree_lines *self, struct error *err)
{
	const git_tree_entry *entry =
		self->folder ? git_tree_entry_byindex((git_tree *)self->folder, self->position++)
			     : NULL;

	if (!entry)
		return 0;
	close_file(self);
	free(self->name);
	self->base.name = self->name = path_join(self->place, git_tree_entry_name(entry));
	self->base.line = 0;
	if (open_pieces(self, git_tree_entry_id(entry)))
		return 1;
	if (git_object_lookup(&self->blob, self->repo->git, git_tree_entry_id(entry),
			      GIT_OBJECT_BLOB) < 0)
		return git_failure(err, "cannot read %s", self->name);
	self->rest = blob_span(self->blob);
	return 1;
}

/* Reads pieces until `rest` holds a whole line, or the file ends. */
static int read_pieces(struct tree_lines *self, struct error *err)
{
	struct buf *taken = &self->taken;

	if (!self->pieces || (self->rest.len && memchr(self->rest.data, '\n', self->rest.len)))
		return 0;
	if (taken->len)
		buf_drop(taken, taken->len - self->rest.len);
	for (bool has_line = false; self->pieces && !has_line;) {
		char *room = buf_reserve(taken, PIECE_BYTES);
		int size = git_odb_stream_read(self->pieces, room, PIECE_BYTES);

		if (size < 0)
			return git_failure(err, "cannot read %s", self->name);
		if (size == 0)
			close_file(self);
		has_line = memchr(room, '\n', (size_t)size);
		buf_truncate(taken, taken->len + (size_t)size);
	}
	self->rest = span_of_buf(taken);
	return 0;
}

static int next_line(jv *out, struct stream *base, struct error *err)
{
	struct tree_lines *self = (struct tree_lines *)base;

	for (;;) {
		if (read_pieces(self, err) < 0)
			return -1;
		if (self->rest.len)
			break;

		int got = next_file(self, err);

		if (got <= 0)
			return got;
	}

	const char *end = memchr(self->rest.data, '\n', self->rest.len);
	struct span line = { self->rest.data,
			     end ? (size_t)(end - self->rest.data) : self->rest.len };

	self->rest = span_after(self->rest, line.len + (end != NULL));
	base->line++;
	if (json_parse(out, line, JSON_ENVELOPE, err) < 0)
		return stream_blame(base, err);
	if (json_is_object(*out))
		return 1;
	jv_free(*out);
	error_format(err, "expected a JSON object");
	return stream_blame(base, err);
}

static void release_lines(struct stream *base)
{
	struct tree_lines *self = (struct tree_lines *)base;

	close_file(self);
	buf_release(&self->taken);
	git_odb_free(self->objects);
	git_object_free(self->folder);
	free(self->name);
	free(self->place);
}

int tree_lines(struct stream **out, struct repo *repo, const char *commit, const char *folder,
	       struct error *err)
{
	git_object *found = NULL;
	git_odb *objects;

	if (git_repository_odb(&objects, repo->git) < 0)
		return git_failure(err, "cannot read the commit %.12s", commit);
	if (repo_object_at(&found, repo, commit, folder, GIT_OBJECT_TREE, err) < 0) {
		git_odb_free(objects);
		return -1;
	}

	struct tree_lines *self = xalloc(sizeof(*self));

	self->base = (struct stream){ .next = next_line, .release = release_lines };
	self->repo = repo;
	self->objects = objects;
	self->folder = found;
	self->place = xformat("%.12s:%s", commit, folder);
	*out = &self->base;
	return 0;
}
