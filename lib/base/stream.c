#include "base/stream.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/lines.h"

int stream_next(jv *out, struct stream *stream, struct error *err)
{
	return stream->next(out, stream, err);
}

int stream_each(struct stream *stream, stream_visitor *visit, void *context, struct error *err)
{
	int got = 0;
	jv record;

	while (got == 0 && (got = stream_next(&record, stream, err)) > 0) {
		got = visit(context, record, err);
		jv_free(record);
	}
	return got;
}

bool stream_ready(const struct stream *stream)
{
	return !stream->ready || stream->ready(stream);
}

jv stream_origin(const struct stream *stream)
{
	if (stream->line)
		return jv_string_fmt("%s: line %lld", stream->name, (long long)stream->line);
	return jv_string(stream->name ? stream->name : "");
}

int stream_blame(const struct stream *stream, struct error *err)
{
	if (!stream->name)
		return -1;
	if (!stream->line)
		return error_prefix(err, "%s", stream->name);
	return error_prefix(err, "%s: line %lld", stream->name, (long long)stream->line);
}

void stream_free(struct stream *stream)
{
	if (!stream)
		return;
	if (stream->release)
		stream->release(stream);
	free(stream);
}

struct line_stream {
	struct stream base;
	struct lines lines;
	char *name;
	unsigned flags;
};

static int parse_record(jv *out, struct span line, unsigned flags, struct error *err)
{
	jv value;

	if (json_parse(&value, line, flags, err) == 0) {
		if (json_is_object(value)) {
			*out = value;
			return 0;
		}
		error_format(err, "expected a JSON object, found %s", json_kind_name(value));
		jv_free(value);
	}
	if (*err->hint)
		return -1;
	if (span_starts(line, "[") || span_equal(line, span_of("{")))
		return error_hint(err,
				  "JSON Lines has one whole object a line; convert with: jq -c %s",
				  line.data[0] == '[' ? "'.[]'" : ".");
	return error_hint(err,
			  "correct or remove that line: JSON Lines has one whole object a line");
}

static int next_line(jv *out, struct stream *base, struct error *err)
{
	struct line_stream *self = (struct line_stream *)base;
	struct span line = { "", 0 };

	while (!line.len) {
		int got = lines_next(&line, &self->lines, err);

		base->line = self->lines.number;
		if (got <= 0)
			return got < 0 ? stream_blame(base, err) : 0;
		/* On any line, because files that each have one get joined with cat. */
		span_skip(&line, BYTE_ORDER_MARK);
		line = span_trim(line);
	}
	if (parse_record(out, line, self->flags, err) < 0) {
		base->torn = self->lines.unterminated;
		return stream_blame(base, err);
	}
	return 1;
}

static bool line_ready(const struct stream *base)
{
	return lines_ready(&((const struct line_stream *)base)->lines);
}

static void release_lines(struct stream *base)
{
	struct line_stream *self = (struct line_stream *)base;

	close(self->lines.fd);
	lines_release(&self->lines);
	free(self->name);
}

struct stream *stream_of_lines(int fd, const char *name, unsigned flags)
{
	struct line_stream *self = xalloc(sizeof(*self));

	self->name = xstrdup(name);
	self->flags = flags;
	self->lines.limit = MAX_RECORD_BYTES;
	self->lines.fd = fd;
	self->base = (struct stream){
		.next = next_line,
		.release = release_lines,
		.ready = line_ready,
		.name = self->name,
	};
	return &self->base;
}

struct stream *stream_of_stdin(void)
{
	return stream_of_lines(STDIN_FILENO, "stdin", JSON_ENVELOPE);
}

struct list_stream {
	struct stream base;
	jv list;
	int position;
};

static int next_element(jv *out, struct stream *base, struct error *err)
{
	struct list_stream *self = (struct list_stream *)base;

	(void)err;
	if (self->position == json_length(self->list))
		return 0;
	*out = jv_copy(json_at(self->list, self->position++));
	return 1;
}

static void release_list(struct stream *base)
{
	jv_free(((struct list_stream *)base)->list);
}

struct stream *stream_of_list(owned_jv list)
{
	struct list_stream *self = xalloc(sizeof(*self));

	self->base = (struct stream){ .next = next_element, .release = release_list };
	self->list = list;
	return &self->base;
}
