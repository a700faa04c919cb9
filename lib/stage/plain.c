#include "stage/plain.h"

#include <ctype.h>

#include "spec/text_task.h"

static const char *separator_of(jv task)
{
	return json_get_text(json_get(task, "few_shot"), "separator", DEFAULT_SEPARATOR);
}

/* What stands between a question and its answer. */
static const char *delimiter_of(jv task, struct span question, struct span answer)
{
	jv shots = json_get(task, "few_shot");

	/* The answer is then a continuation, which brings its own. */
	if (task_is_likelihood(task) && json_given(shots) && !json_has(shots, "answer"))
		return "";

	bool is_spaced = !question.len || !answer.len ||
			 isspace((uint8_t)question.data[question.len - 1]) ||
			 isspace((uint8_t)answer.data[0]);

	return json_get_text(shots, "delimiter", is_spaced ? "" : " ");
}

static bool is_answer(jv message)
{
	return json_has_text(message, "role", "assistant");
}

static int add_content(struct buf *text, jv content, struct error *err)
{
	jv part;

	buf_add_span(text, json_span(content));
	json_each(content, i, part) {
		if (!json_is_text(json_get(part, "text"))) {
			error_format(err, "a plain text cannot hold an image");
			return error_hint(err, "ask this task through the chat template");
		}
		buf_add_span(text, json_span(json_get(part, "text")));
	}
	return 0;
}

int plain_join(jv *out, jv task, jv messages, struct error *err)
{
	struct buf text = BUF_INIT, own = BUF_INIT;
	jv message;
	int result = 0;

	json_each(messages, i, message) {
		buf_truncate(&own, 0);
		if ((result = add_content(&own, json_get(message, "content"), err)) < 0)
			break;
		if (i && is_answer(message) && !is_answer(json_at(messages, i - 1)))
			buf_add_span(&text, span_of(delimiter_of(task, span_of_buf(&text),
								 span_of_buf(&own))));
		else if (i)
			buf_add_span(&text, span_of(separator_of(task)));
		buf_add_span(&text, span_of_buf(&own));
	}
	buf_release(&own);
	return json_return(out, json_take_buf(&text), result);
}

jv plain_stop(jv task, jv messages)
{
	const char *separator = separator_of(task);
	bool has_examples = false;
	jv message;

	json_each(messages, i, message) {
		if (!is_answer(message))
			continue;
		if (span_find(json_span(json_get(message, "content")), span_of(separator)))
			return jv_invalid();
		has_examples = json_get_count(json_get(task, "few_shot"), "count") > 0;
	}
	return has_examples && *separator ? JSON_TEXTS(separator) : jv_invalid();
}
