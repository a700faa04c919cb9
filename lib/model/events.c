#include "model/events.h"

#include <string.h>

void events_init(struct events *events, const struct protocol *protocol)
{
	*events = (struct events){
		.protocol = protocol,
		.gathering = { .body = jv_object(), .message = jv_object(), .parts = jv_array() },
	};
}

static void dispatch(struct events *events)
{
	struct span data = span_trim(span_of_buf(&events->data));
	struct gathering *gathering = &events->gathering;
	struct error ignored;
	jv event = jv_null();

	if (!data.len || gathering->ended)
		return;
	if (!span_equal(data, span_of("[DONE]")) &&
	    (json_parse(&event, data, JSON_REPAIR, &ignored) < 0 || !json_is_object(event))) {
		events->spoilt = true;
	} else if (json_given(json_get(event, "error")) && events->protocol->gather_error) {
		events->protocol->gather_error(gathering, event);
	} else if (json_given(json_get(event, "error")) || member_is(event, "type", "error")) {
		json_replace(&gathering->body, jv_copy(event));
		gathering->ended = true;
	} else {
		events->protocol->gather(gathering, event);
	}
	jv_free(event);
}

static void read_line(struct events *events, struct span line)
{
	if (line.len && line.data[line.len - 1] == '\r')
		line.len--;
	if (!line.len) {
		dispatch(events);
		buf_release(&events->data);
	} else if (span_starts(line, "data:")) {
		line = span_after(line, strlen("data:"));
		buf_add(&events->data, line.data, line.len);
		buf_add_char(&events->data, '\n');
	}
}

void events_read(struct events *events, struct buf *bytes, bool last)
{
	size_t start = 0;
	const char *end;

	if (last)
		buf_add_text(bytes, "\n\n");
	while ((end = memchr(buf_text(bytes) + events->searched, '\n',
			     bytes->len - events->searched))) {
		events->searched = (size_t)(end - bytes->data) + 1;
		read_line(events,
			  (struct span){ bytes->data + start, events->searched - 1 - start });
		start = events->searched;
	}
	buf_drop(bytes, start);
	events->searched = bytes->len;
}

bool events_overflowed(const struct events *events)
{
	return events->gathering.size > MAX_RECORD_BYTES || events->data.len > MAX_RECORD_BYTES;
}

void events_release(struct events *events)
{
	jv_free(events->gathering.body);
	jv_free(events->gathering.message);
	jv_free(events->gathering.parts);
	buf_release(&events->data);
}
