#include "base/buf.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

char *buf_reserve(struct buf *buf, size_t size)
{
	if (!buf->data || buf->len + size >= buf->capacity) {
		buf->capacity = buf->len + buf->len / 2 + size + 240;
		buf->data = xrealloc(buf->data, buf->capacity);
	}
	return buf->data + buf->len;
}

void buf_truncate(struct buf *buf, size_t len)
{
	buf->len = len;
	if (buf->data)
		buf->data[len] = '\0';
}

void buf_drop(struct buf *buf, size_t count)
{
	if (!count)
		return;
	memmove(buf->data, buf->data + count, buf->len - count);
	buf_truncate(buf, buf->len - count);
}

void buf_add(struct buf *buf, const void *bytes, size_t size)
{
	char *room = buf_reserve(buf, size);

	if (size)
		memcpy(room, bytes, size);
	buf_truncate(buf, buf->len + size);
}

void buf_add_text(struct buf *buf, const char *text)
{
	buf_add(buf, text, strlen(text));
}

void buf_add_char(struct buf *buf, char c)
{
	char *room = buf_reserve(buf, 1);

	room[0] = c;
	room[1] = '\0';
	buf->len++;
}

void buf_vformat(struct buf *buf, const char *format, va_list args)
{
	char *text;
	int size = vasprintf(&text, format, args);

	if (size < 0)
		out_of_memory();
	buf_add(buf, text, (size_t)size);
	free(text);
}

void buf_format(struct buf *buf, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	buf_vformat(buf, format, args);
	va_end(args);
}

const char *buf_text(const struct buf *buf)
{
	return buf->data ? buf->data : "";
}

char *buf_detach(struct buf *buf)
{
	buf_add(buf, "", 0);

	char *text = buf->data;

	*buf = (struct buf)BUF_INIT;
	return text;
}

void buf_release(struct buf *buf)
{
	free(buf->data);
	*buf = (struct buf)BUF_INIT;
}
