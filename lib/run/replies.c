#include "run/replies.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "base/file.h"
#include "base/writer.h"
#include "run/overflow.h"
#include "run/run.h"

#define SUFFIX ".json"
#define RESERVE_BYTES (512 << 10)

int64_t reply_file_index(const char *name, const char *prefix)
{
	int64_t index;

	if (!text_starts(name, prefix) || !text_ends(name + strlen(prefix), SUFFIX))
		return -1;

	struct span digits = span_after(span_of(name), strlen(prefix));

	digits.len -= strlen(SUFFIX);
	if (!text_to_count(&index, digits) || index >= MAX_ITEMS ||
	    (digits.len > 1 && *digits.data == '0'))
		return -1;
	return index;
}

bool reply_is_file(const char *name)
{
	return reply_file_index(name, REPLY_PREFIX) >= 0 ||
	       reply_file_index(name, ERROR_PREFIX) >= 0 ||
	       reply_file_index(name, JUDGEMENT_PREFIX) >= 0;
}

char *reply_path(const char *directory, const char *prefix, int64_t index)
{
	return xformat("%s/%s%lld" SUFFIX, directory, prefix, (long long)index);
}

uint64_t reply_checksum(jv reply)
{
	struct span output = json_span(json_get(reply, "output"));

	if (json_given(json_get(reply, "error")) || !json_is_text(json_get(reply, "output")))
		return 0;
	return crc32_z((uLong)json_get_count(reply, "index") + 1, (const Bytef *)output.data,
		       output.len);
}

struct reply_file reply_file_of(const char *directory, jv reply)
{
	bool failed = json_given(json_get(reply, "error"));
	int64_t index = json_get_count(reply, "index");
	struct reply_file file = {
		.path = reply_path(directory, failed ? ERROR_PREFIX : REPLY_PREFIX, index),
		.outdated = failed ? NULL : reply_path(directory, ERROR_PREFIX, index),
	};

	json_print(&file.line, reply, JSON_COMPACT);
	buf_add_char(&file.line, '\n');
	return file;
}

int reply_file_store(const struct reply_file *file, const char *draft, struct error *err)
{
	if (writer_replace(file->path, draft, span_of_buf(&file->line), err) < 0)
		return -1;
	if (file->outdated)
		unlink(file->outdated);
	return 0;
}

void reply_file_release(struct reply_file *file)
{
	buf_release(&file->line);
	free(file->outdated);
	free(file->path);
}

int reply_save(const char *directory, jv reply, struct error *err)
{
	struct reply_file file = reply_file_of(directory, reply);
	char *draft = writer_draft_path(directory);
	int result = reply_file_store(&file, draft, err);

	reply_file_release(&file);
	free(draft);
	return result;
}

int reply_save_paid(const char *directory, jv reply, struct error *err)
{
	if (reply_save(directory, reply, err) == 0)
		return 0;

	struct reply_file file = reply_file_of(directory, reply);
	/* An error is worth keeping only for an agent's work so far, or for what it cost. */
	bool is_paid =
		!json_given(json_get(reply, "error")) || json_given(json_get(reply, "usage"));

	if (is_paid &&
	    !overflow_store(directory, path_name(file.path), span_of_buf(&file.line), err) &&
	    file_is_directory(directory))
		warning("the reply to item %lld could not be stored, and will be asked for again",
			(long long)json_get_count(reply, "index"));
	reply_file_release(&file);
	return -1;
}

static int count_reply(void *count, const char *name, struct error *err)
{
	(void)err;
	*(int64_t *)count += reply_file_index(name, REPLY_PREFIX) >= 0;
	return 0;
}

int64_t replies_count(const char *directory)
{
	struct error ignored;
	int64_t count = 0;

	directory_each(directory, count_reply, &count, &ignored);
	return count;
}

enum {
	HAS_REPLY = 1,
	HAS_ERROR = 2,
	HAS_JUDGEMENT = 4,
};

struct replies {
	struct stream base;
	char *directory;
	unsigned wanted;
	uint8_t *found; /* by index */
	size_t capacity, position;
};

/* In the order of preference. */
static const struct {
	unsigned kind;
	const char *prefix;
} kinds[] = {
	{ HAS_REPLY, REPLY_PREFIX },
	{ HAS_ERROR, ERROR_PREFIX },
	{ HAS_JUDGEMENT, JUDGEMENT_PREFIX },
};

static int note_file(void *context, const char *name, struct error *err)
{
	struct replies *self = context;

	(void)err;
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		int64_t index =
			self->wanted & kinds[i].kind ? reply_file_index(name, kinds[i].prefix) : -1;

		if (index >= 0) {
			self->found = xgrow(self->found, &self->capacity, (size_t)index, 1);
			self->found[index] |= kinds[i].kind;
		}
	}
	return 0;
}

static int read_one(jv *out, const struct replies *self, const char *prefix, int64_t index,
		    struct error *err)
{
	char *path = reply_path(self->directory, prefix, index);
	jv reply = jv_invalid();
	int got = 0;

	if (file_read_json(&reply, path, err) < 0 && err->system_code &&
	    err->system_code != ENOENT) {
		got = -1;
	} else if (json_get_count(reply, "index") == index &&
		   (self->wanted == HAS_JUDGEMENT || json_is_text(json_get(reply, "output")) ||
		    json_given(json_get(reply, "error")))) {
		*out = jv_copy(reply);
		got = 1;
	} else if (self->wanted == HAS_REPLY) {
		warning("'%s' is not whole, so its item counts as unanswered", path);
	}
	jv_free(reply);
	free(path);
	return got;
}

static int next_reply(jv *out, struct stream *base, struct error *err)
{
	struct replies *self = (struct replies *)base;
	int got = 0;

	while (got == 0 && self->position < self->capacity) {
		size_t index = self->position++;

		for (size_t i = 0; got == 0 && i < ARRAY_SIZE(kinds); i++) {
			if (self->found[index] & kinds[i].kind)
				got = read_one(out, self, kinds[i].prefix, (int64_t)index, err);
		}
	}
	return got;
}

static void release_replies(struct stream *base)
{
	free(((struct replies *)base)->directory);
	free(((struct replies *)base)->found);
}

static int open_files(struct stream **out, const char *directory, unsigned wanted,
		      struct error *err)
{
	struct replies *self = xalloc(sizeof(*self));

	self->base = (struct stream){ .next = next_reply, .release = release_replies };
	self->directory = xstrdup(directory);
	self->wanted = wanted;
	if (directory_each(directory, note_file, self, err) < 0) {
		stream_free(&self->base);
		return -1;
	}
	*out = &self->base;
	return 0;
}

int replies_open(struct stream **out, const char *directory, bool errors, struct error *err)
{
	return open_files(out, directory, errors ? HAS_REPLY | HAS_ERROR : HAS_REPLY, err);
}

int errors_open(struct stream **out, const char *directory, struct error *err)
{
	return open_files(out, directory, HAS_ERROR, err);
}

int judgements_open(struct stream **out, const char *directory, struct error *err)
{
	return open_files(out, directory, HAS_JUDGEMENT, err);
}

int reserve_take(const char *directory, struct error *err)
{
	char *path = path_join(directory, RUN_RESERVE_FILE);
	int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666), result = 0;

	if (fd < 0 || (errno = posix_fallocate(fd, 0, RESERVE_BYTES)) != 0) {
		result = error_system(err, "cannot store replies in '%s'", directory);
		unlink(path);
	}
	if (fd >= 0)
		close(fd);
	free(path);
	return result;
}

void reserve_release(const char *directory)
{
	struct error ignored = ERROR_INIT;

	run_remove(directory, RUN_RESERVE_FILE, &ignored);
}
