#include "model/stream_state.h"

/* What an empty part counts for, so that an endless stream of them meets the limit too. */
#define PART_BYTES 256

void stream_add_text(struct stream_state *state, jv *object, const char *key, jv piece)
{
	if (!json_is_text(piece))
		return;

	jv before = json_get(*object, key);
	jv text = json_is_text(before) ? jv_copy(before) : jv_string("");

	/* With one owner, a string grows in place. */
	json_set(object, key, jv_null());
	json_set(object, key, jv_string_concat(text, jv_copy(piece)));
	state->size += json_span(piece).len;
}

void stream_count(struct stream_state *state, jv value)
{
	struct buf text = BUF_INIT;

	json_print(&text, value, JSON_COMPACT);
	state->size += text.len + PART_BYTES;
	buf_release(&text);
}

jv stream_take_part(struct stream_state *state, int64_t *index)
{
	if (*index < 0 || *index >= json_length(state->parts)) {
		*index = json_length(state->parts);
		state->size += PART_BYTES;
		return jv_object();
	}

	jv part = jv_copy(json_at(state->parts, (int)*index));

	state->parts = jv_array_set(state->parts, (int)*index, jv_null());
	return part;
}

void stream_add_list(struct stream_state *state, jv *object, const char *key, jv more)
{
	if (!json_is_list(more) || !json_length(more))
		return;

	jv list =
		json_is_list(json_get(*object, key)) ? jv_copy(json_get(*object, key)) : jv_array();

	stream_count(state, more);
	/* The object lets go of the list, so that it grows in place. */
	json_set(object, key, jv_null());
	json_set(object, key, jv_array_concat(list, jv_copy(more)));
}
