#include "model/sse.h"

#include <string.h>

void sse_init(struct sse *sse, const struct protocol *protocol)
{
	*sse = (struct sse){
		.protocol = protocol,
		.state = { .body = jv_object(), .message = jv_object(), .parts = jv_array() },
	};
}

static void dispatch(struct sse *sse)
{
	struct span data = span_trim(span_of_buf(&sse->data));
	struct stream_state *state = &sse->state;
	jv event = jv_null();

	if (!data.len || state->ended)
		return;
	if (!span_equal(data, span_of("[DONE]")) &&
	    (json_parse(&event, data, JSON_REPAIR, ERROR_IGNORED) < 0 || !json_is_object(event))) {
		sse->spoilt = true;
	} else if (json_has(event, "error") && sse->protocol->read_error_event) {
		sse->protocol->read_error_event(state, event);
	} else if (json_has(event, "error") || json_has_text(event, "type", "error")) {
		json_replace(&state->body, jv_copy(event));
		state->ended = true;
	} else {
		sse->protocol->read_event(state, event);
	}
	jv_free(event);
}

static void read_line(struct sse *sse, struct span line)
{
	if (line.len && line.data[line.len - 1] == '\r')
		line.len--;
	if (!line.len) {
		dispatch(sse);
		buf_release(&sse->data);
	} else if (span_starts(line, "data:")) {
		line = span_after(line, strlen("data:"));
		buf_add_span(&sse->data, line);
		buf_add_char(&sse->data, '\n');
	}
}

void sse_read(struct sse *sse, struct buf *bytes, bool last)
{
	size_t start = 0;
	const char *end;

	if (last)
		buf_add_text(bytes, "\n\n");
	while ((end = memchr(buf_text(bytes) + sse->searched, '\n', bytes->len - sse->searched))) {
		sse->searched = (size_t)(end - bytes->data) + 1;
		read_line(sse, (struct span){ bytes->data + start, sse->searched - 1 - start });
		start = sse->searched;
	}
	buf_drop(bytes, start);
	sse->searched = bytes->len;
}

bool sse_overflowed(const struct sse *sse)
{
	return sse->state.size > MAX_RECORD_BYTES || sse->data.len > MAX_RECORD_BYTES;
}

void sse_release(struct sse *sse)
{
	jv_free(sse->state.body);
	jv_free(sse->state.message);
	jv_free(sse->state.parts);
	buf_release(&sse->data);
}
