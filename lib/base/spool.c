#include "base/spool.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"

#define WINDOW_BYTES 32768
#define NAME "a temporary file in $TMPDIR"

struct __attribute__((packed)) place {
	uint64_t offset;
	uint32_t size; /* 0 for an empty slot */
};

struct spool {
	int fd;
	struct place *places;
	size_t capacity;
	int64_t end, count;
	uint64_t written; /* the file's size; `pending` comes after it */
	struct buf pending;
	uint64_t window_offset; /* the stretch of the file last read */
	struct buf window;
};

int spool_new(struct spool **out, struct error *err)
{
	int fd = file_scratch(err);

	if (fd < 0)
		return -1;
	*out = xalloc(sizeof(**out));
	(*out)->fd = fd;
	return 0;
}

int spool_put(struct spool *spool, int64_t index, jv record, struct error *err)
{
	size_t start = spool->pending.len;

	json_print(&spool->pending, record, JSON_COMPACT);
	buf_add_char(&spool->pending, '\n');
	spool->count += !spool_has(spool, index);
	spool->places = xgrow(spool->places, &spool->capacity, (size_t)index, sizeof(struct place));
	spool->places[index] =
		(struct place){ spool->written + start, (uint32_t)(spool->pending.len - start) };
	if (index >= spool->end)
		spool->end = index + 1;
	if (spool->pending.len < WINDOW_BYTES)
		return 0;
	if (file_write_all(spool->fd, NAME, span_of_buf(&spool->pending), err) < 0)
		return -1;
	spool->written += spool->pending.len;
	buf_truncate(&spool->pending, 0);
	return 0;
}

int spool_append(struct spool *spool, jv record, struct error *err)
{
	return spool_put(spool, spool->end, record, err);
}

size_t spool_size(const struct spool *spool, int64_t index)
{
	return index >= 0 && index < spool->end ? spool->places[index].size : 0;
}

bool spool_has(const struct spool *spool, int64_t index)
{
	return spool_size(spool, index) > 0;
}

int64_t spool_end(const struct spool *spool)
{
	return spool->end;
}

int64_t spool_count(const struct spool *spool)
{
	return spool->count;
}

int spool_line(struct span *out, struct spool *spool, int64_t index, struct error *err)
{
	struct place place = spool->places[index];

	out->len = place.size;
	if (place.offset >= spool->written) {
		out->data = spool->pending.data + (place.offset - spool->written);
		return 0;
	}
	if (place.offset < spool->window_offset ||
	    place.offset + place.size > spool->window_offset + spool->window.len) {
		size_t wanted = place.size + WINDOW_BYTES;

		/* Replies come nearly in order, so the next one may lie a little way back. */
		spool->window_offset = place.offset - place.offset % (WINDOW_BYTES / 2);
		buf_truncate(&spool->window, 0);

		ssize_t size = pread(spool->fd, buf_reserve(&spool->window, wanted), wanted,
				     (off_t)spool->window_offset);

		if (size >= 0 && spool->window_offset + (size_t)size < place.offset + place.size) {
			size = -1;
			errno = EIO;
		}
		if (size < 0)
			return error_system(err, "cannot read " NAME);
		buf_truncate(&spool->window, (size_t)size);
	}
	out->data = spool->window.data + (place.offset - spool->window_offset);
	return 0;
}

int spool_get(jv *out, struct spool *spool, int64_t index, struct error *err)
{
	struct span line;

	if (spool_line(&line, spool, index, err) < 0)
		return -1;
	return json_parse(out, line, JSON_ENVELOPE | JSON_REPAIR, err);
}

int spool_each(struct spool *spool, stream_visitor *visit, void *context, struct error *err)
{
	int result = 0;
	jv record;

	for (int64_t index = 0; result == 0 && index < spool_end(spool); index++) {
		if (spool_has(spool, index) &&
		    (result = spool_get(&record, spool, index, err)) == 0) {
			result = visit(context, record, err);
			jv_free(record);
		}
	}
	return result;
}

int spool_write(struct spool *spool, struct writer *to, struct error *err)
{
	struct span line;

	for (int64_t index = 0; index < spool->end; index++) {
		if (spool_has(spool, index) &&
		    (spool_line(&line, spool, index, err) < 0 || writer_add(to, line, err) < 0))
			return -1;
	}
	return 0;
}

int spool_save(struct spool *spool, const char *path, struct error *err)
{
	struct writer *file;

	if (writer_create(&file, path, err) < 0)
		return -1;

	int result = spool_write(spool, file, err);

	if (result == 0)
		result = writer_commit(file, true, err);
	writer_free(file);
	return result;
}

void spool_free(struct spool *spool)
{
	if (!spool)
		return;
	close(spool->fd);
	buf_release(&spool->pending);
	buf_release(&spool->window);
	free(spool->places);
	free(spool);
}
