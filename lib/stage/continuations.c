#include "stage/continuations.h"

#include "spec/choices.h"
#include "spec/template.h"
#include "spec/text_task.h"

jv continuations_values(jv values, jv options, int place)
{
	jv made = jv_copy(values);

	if (place >= json_length(options))
		return made;
	json_set(&made, "option", jv_copy(json_at(options, place)));
	json_set(&made, "option_letter", choices_label(place, json_length(options)));
	return made;
}

/* A chat template ends the context itself, so an option needs no space to part it from that. */
static jv continuation_of(jv task, struct span text, jv context)
{
	if (!task_is_plain(task) && json_has(task, "options") && span_starts(text, " "))
		text = span_after(text, 1);
	return JSON_OBJECT({ "text", json_from_span(text) },
			   { "context", json_given(context) ? jv_copy(context) : jv_invalid() },
			   { "rolling", task_is_rolling(task) ? jv_true() : jv_invalid() });
}

static int add_given(jv *list, jv task, jv given, int options, struct error *err)
{
	int count = json_length(given), wanted = options ? options : 1;
	jv each;

	json_each(given, i, each) {
		jv text = json_is_object(each) ? json_get(each, "text") : each;
		jv context = json_get(each, "context");

		if (!json_is_text(text) || (json_given(context) && !json_is_text(context))) {
			error_format(err, "continuation %d of the row is malformed", i + 1);
			return error_hint(err, "each is a text, or has a 'text' and a 'context'");
		}
		json_append(list, continuation_of(task, json_span(text), context));
	}
	if (count == wanted || (options && count == 2 * options))
		return 0;
	error_format(err, "the row has %d continuation%s and %d option%s", count,
		     count == 1 ? "" : "s", options, options == 1 ? "" : "s");
	return error_hint(err, "give one for each of the task's 'options', or one if it has none");
}

static bool takes_options(jv task, struct span template)
{
	return task_has_option_in_context(task) || template_mentions(template, span_of("option")) ||
	       template_mentions(template, span_of("option_letter"));
}

static int add_filled(jv *list, jv task, struct span template, jv values, jv options, jv *unfilled,
		      struct error *err)
{
	if (json_length(options) > 1 && !takes_options(task, template)) {
		error_format(err, "every option would get the same request");
		return error_hint(err,
				  "put {{option}} or {{option_letter}} in 'continuation' or in "
				  "'instruction'");
	}
	for (int i = 0; i == 0 || i < json_length(options); i++) {
		jv own = continuations_values(values, options, i);
		jv text = template_fill(template, own, unfilled);

		json_append(list, continuation_of(task, json_span(text), jv_invalid()));
		jv_free(text);
		jv_free(own);
	}
	return 0;
}

int continuations_fill(jv *out, jv task, jv values, jv options, jv *unfilled, struct error *err)
{
	struct span template = json_has(task, "continuation")
				       ? json_span(json_get(task, "continuation"))
				       : span_of(DEFAULT_CONTINUATION);
	jv given = template_sole_value(template, values), list = jv_array();
	int result = json_is_list(given)
			     ? add_given(&list, task, given, json_length(options), err)
			     : add_filled(&list, task, template, values, options, unfilled, err);

	return json_return(out, list, result);
}
