#include "solve/pairs.h"

#include "model/transport.h"

/* The length of the text after Python's rstrip(), which takes four separators for spaces too. */
static size_t stripped_length(struct span text)
{
	for (;;) {
		struct span kept = span_trim(text);

		text.len = kept.len ? (size_t)(kept.data - text.data) + kept.len : 0;
		if (!text.len || text.data[text.len - 1] < '\x1c' ||
		    text.data[text.len - 1] > '\x1f')
			return text.len;
		text.len--;
	}
}

jv pair_of_texts(struct span context, struct span continuation)
{
	size_t length = stripped_length(context);
	struct buf moved = BUF_INIT;

	buf_add_span(&moved, span_after(context, length));
	buf_add_span(&moved, continuation);
	return JSON_OBJECT({ "context", json_from_span((struct span){ context.data, length }) },
			   { "continuation", json_take_buf(&moved) });
}

/* The messages, with the last one's content replaced by `context` if that is given. */
static jv messages_with(jv messages, jv context)
{
	int last = json_length(messages) - 1;

	if (!json_given(context))
		return jv_copy(messages);

	jv message = jv_copy(json_at(messages, last));

	json_set(&message, "content", jv_copy(context));
	return jv_array_set(jv_copy(messages), last, message);
}

static jv pair_of(jv item, struct span shared, jv continuation)
{
	jv text = json_get(continuation, "text"), own = json_get(continuation, "context");

	if (json_is_true(json_get(continuation, "rolling")))
		return JSON_OBJECT({ "continuation", jv_copy(text) }, { "rolling", jv_true() });
	/* An empty context asks for the text's likelihood by itself, so it has no template. */
	if (json_is_true(json_get(item, "chat_template")) &&
	    (!json_given(own) || json_span(own).len))
		return JSON_OBJECT({ "messages", messages_with(json_get(item, "messages"), own) },
				   { "continuation", jv_copy(text) });
	return pair_of_texts(json_given(own) ? json_span(own) : shared, json_span(text));
}

jv pairs_of_item(jv item)
{
	struct buf shared = BUF_INIT;
	jv pairs = jv_array(), continuation;

	exec_prompt(&shared, json_get(item, "messages"));
	json_each(json_get(item, "continuations"), i, continuation)
		json_append(&pairs, pair_of(item, span_of_buf(&shared), continuation));
	buf_release(&shared);
	return pairs;
}
