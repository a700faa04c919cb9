#include "base/shelf.h"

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

struct shelf {
	int fd;
	struct place *places;
	size_t capacity;
	int64_t end, count;
	uint64_t written; /* the file's size; `pending` comes after it */
	struct buf pending;
	uint64_t window_offset; /* the stretch of the file last read */
	struct buf window;
};

int shelf_new(struct shelf **out, struct error *err)
{
	int fd = file_scratch(err);

	if (fd < 0)
		return -1;
	*out = xalloc(sizeof(**out));
	(*out)->fd = fd;
	return 0;
}

int shelf_put(struct shelf *shelf, int64_t index, jv record, struct error *err)
{
	size_t start = shelf->pending.len;

	json_print(&shelf->pending, record, JSON_COMPACT);
	buf_add_char(&shelf->pending, '\n');
	shelf->count += !shelf_has(shelf, index);
	shelf->places = xgrow(shelf->places, &shelf->capacity, (size_t)index, sizeof(struct place));
	shelf->places[index] =
		(struct place){ shelf->written + start, (uint32_t)(shelf->pending.len - start) };
	if (index >= shelf->end)
		shelf->end = index + 1;
	if (shelf->pending.len < WINDOW_BYTES)
		return 0;
	if (file_write_all(shelf->fd, NAME, span_of_buf(&shelf->pending), err) < 0)
		return -1;
	shelf->written += shelf->pending.len;
	buf_truncate(&shelf->pending, 0);
	return 0;
}

int shelf_append(struct shelf *shelf, jv record, struct error *err)
{
	return shelf_put(shelf, shelf->end, record, err);
}

size_t shelf_size(const struct shelf *shelf, int64_t index)
{
	return index >= 0 && index < shelf->end ? shelf->places[index].size : 0;
}

bool shelf_has(const struct shelf *shelf, int64_t index)
{
	return shelf_size(shelf, index) > 0;
}

int64_t shelf_end(const struct shelf *shelf)
{
	return shelf->end;
}

int64_t shelf_count(const struct shelf *shelf)
{
	return shelf->count;
}

int shelf_line(struct span *out, struct shelf *shelf, int64_t index, struct error *err)
{
	struct place place = shelf->places[index];

	out->len = place.size;
	if (place.offset >= shelf->written) {
		out->data = shelf->pending.data + (place.offset - shelf->written);
		return 0;
	}
	if (place.offset < shelf->window_offset ||
	    place.offset + place.size > shelf->window_offset + shelf->window.len) {
		size_t wanted = place.size + WINDOW_BYTES;

		/* Replies come nearly in order, so the next one may lie a little way back. */
		shelf->window_offset = place.offset - place.offset % (WINDOW_BYTES / 2);
		buf_truncate(&shelf->window, 0);

		ssize_t size = pread(shelf->fd, buf_reserve(&shelf->window, wanted), wanted,
				     (off_t)shelf->window_offset);

		if (size >= 0 && shelf->window_offset + (size_t)size < place.offset + place.size) {
			size = -1;
			errno = EIO;
		}
		if (size < 0)
			return error_system(err, "cannot read " NAME);
		buf_truncate(&shelf->window, (size_t)size);
	}
	out->data = shelf->window.data + (place.offset - shelf->window_offset);
	return 0;
}

int shelf_get(jv *out, struct shelf *shelf, int64_t index, struct error *err)
{
	struct span line;

	if (shelf_line(&line, shelf, index, err) < 0)
		return -1;
	return json_parse(out, line, JSON_ENVELOPE | JSON_REPAIR, err);
}

int shelf_write(struct shelf *shelf, struct writer *to, struct error *err)
{
	struct span line;

	for (int64_t index = 0; index < shelf->end; index++) {
		if (shelf_has(shelf, index) &&
		    (shelf_line(&line, shelf, index, err) < 0 || writer_add(to, line, err) < 0))
			return -1;
	}
	return 0;
}

int shelf_save(struct shelf *shelf, const char *path, struct error *err)
{
	struct writer *file;

	if (writer_create(&file, path, err) < 0)
		return -1;

	int result = shelf_write(shelf, file, err);

	if (result == 0)
		result = writer_commit(file, true, err);
	writer_free(file);
	return result;
}

void shelf_free(struct shelf *shelf)
{
	if (!shelf)
		return;
	close(shelf->fd);
	buf_release(&shelf->pending);
	buf_release(&shelf->window);
	free(shelf->places);
	free(shelf);
}
