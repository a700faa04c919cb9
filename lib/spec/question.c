#include "spec/question.h"

#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

#include "spec/choices.h"
#include "spec/template.h"
#include "spec/text_task.h"

/* The text with its accents composed, and one space for each run of white space. */
static jv plain_text(struct span text)
{
	struct buf plain = BUF_INIT;
	uint8_t *composed = NULL;

	text = span_trim(text);

	ssize_t len = text.len ? utf8proc_map((const uint8_t *)text.data, (ssize_t)text.len,
					      &composed, UTF8PROC_COMPOSE)
			       : 0;
	bool after_space = false;

	for (ssize_t i = 0; i < len; i++) {
		bool is_space = composed[i] && strchr(" \t\r\n", composed[i]);

		if (!is_space || !after_space)
			buf_add_char(&plain, (char)(is_space ? ' ' : composed[i]));
		after_space = is_space;
	}

	free(composed);
	return json_take_buf(&plain);
}

/* Adds the texts and images of a message's content, or of a field of images. */
static void add_content(jv *parts, jv content)
{
	jv part;

	if (json_is_text(content))
		json_append(parts, plain_text(json_span(content)));
	else if (json_is_text(json_get(content, "text")))
		add_content(parts, json_get(content, "text"));
	else if (json_is_object(content))
		json_append(parts, jv_copy(content));
	json_each(content, i, part)
		add_content(parts, part);
}

/* The options' lines in sorted order; absent if the row has no valid options. */
static jv sorted_options(jv task, jv row)
{
	jv texts, text;

	if (choices_texts(&texts, task, row, ERROR_IGNORED) < 0)
		return jv_invalid();

	jv set = jv_object();

	json_each(texts, i, text)
		set = jv_object_set(set, plain_text(json_span(text)), jv_true());
	json_replace(&set, json_sorted_keys(set));
	json_replace(&set, json_printed(set, JSON_COMPACT));
	jv_free(texts);
	return set;
}

struct digest question_digest(jv task, jv row)
{
	jv options = json_get(task, "options"), field = json_get(task, "messages");
	jv history = json_given(field) ? json_get_by(row, field) : jv_invalid();
	jv values = jv_copy(row), parts = jv_array(), unfilled = jv_object(), message;

	json_each(history, i, message) {
		if (!json_has_text(message, "role", "system"))
			add_content(&parts, json_get(message, "content"));
	}
	json_each(json_get(json_get(task, "images"), "fields"), i, field)
		add_content(&parts, json_get_by(row, field));
	if (json_given(options))
		json_set(&values, "options", sorted_options(task, row));

	jv asked = template_content(json_span(json_get(task, "instruction")), values, jv_invalid(),
				    &unfilled);

	add_content(&parts, asked);
	/* Such a context says little of what is asked. */
	if (task_is_likelihood(task) &&
	    (task_has_option_in_context(task) || !span_trim(json_span(asked)).len)) {
		json_append(&parts, json_or_null(json_get(values, "options")));
		json_append(&parts, template_value(json_span(json_get(task, "continuation")),
						   values, &unfilled));
	}

	struct digest digest = digest_of_json(parts);

	jv_free(asked);
	jv_free(unfilled);
	jv_free(parts);
	jv_free(values);
	return digest;
}
