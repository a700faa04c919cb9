#include "spec/text_task.h"

#include "spec/template.h"

static bool uses_method(jv rule, const char *method)
{
	bool found = json_has_text(rule, "method", method);
	jv check;

	json_each(json_get(rule, "checks"), i, check)
		found = found || uses_method(check, method);
	return found;
}

static bool mentions_option(jv template)
{
	return template_mentions(json_span(template), span_of("option")) ||
	       template_mentions(json_span(template), span_of("option_letter"));
}

bool task_is_likelihood(jv task)
{
	return json_has_text(task, "solver", "likelihood");
}

bool task_is_rolling(jv task)
{
	return uses_method(json_get(task, "verification"), "perplexity");
}

bool task_is_plain(jv task)
{
	return json_has_text(task, "solver", "completion") ||
	       (task_is_likelihood(task) && !json_is_true(json_get(task, "chat_template")));
}

bool task_has_option_in_context(jv task)
{
	return json_has(task, "options") && mentions_option(json_get(task, "instruction"));
}

/* Whether the key asks for anything. An empty value does not. */
static bool is_set(jv task, const char *key)
{
	jv value = json_get(task, key);

	return json_is_true(value) || json_length(value) || json_span(value).len;
}

/* Fails for the first of the keys that the task sets. `kind` names such a task. */
static int refuse_keys(jv task, const char *const *keys, const char *kind, const char *hint,
		       const struct document *document, struct error *err)
{
	for (; *keys; keys++) {
		if (!is_set(task, *keys))
			continue;
		error_format(err, "%s cannot have '%s'", kind, *keys);
		error_format_hint(err, "%s", hint);
		return document_blame(document, *keys, err);
	}
	return 0;
}

static int check_continuation(jv task, const struct document *document, struct error *err)
{
	jv continuation = json_get(task, "continuation");

	if (json_given(continuation) ? json_span(continuation).len > 0 : json_has(task, "options"))
		return 0;
	error_format(err, "'continuation' is %s", json_given(continuation) ? "empty" : "missing");
	error_format_hint(err, "give the text whose likelihood is asked, as in: continuation: '%s'",
			  task_is_rolling(task) ? "{{text}}" : " {{answer}}");
	return document_blame(document, "continuation", err);
}

static int check_likelihood(jv task, const struct document *document, struct error *err)
{
	static const char *const of_replies[] = { "settings", "images", "provision", "teardown",
						  NULL };
	static const char *const of_contexts[] = { "instruction", "system",	   "messages",
						   "options",	  "chat_template", "few_shot",
						   NULL };
	jv rule = json_get(task, "verification");

	if (json_given(rule) && !task_is_rolling(task) && !uses_method(rule, "likelihood") &&
	    !uses_method(rule, "jq")) {
		error_format(err, "a likelihood task has no reply for its method to score");
		error_format_hint(err, "use 'method: likelihood' or 'method: perplexity'");
		return document_blame(document, "verification", err);
	}
	if (refuse_keys(task, of_replies, "a likelihood task",
			"the model only reads a given text, and writes none; remove that key",
			document, err) < 0)
		return -1;
	if (task_is_rolling(task) &&
	    refuse_keys(task, of_contexts, "a perplexity task",
			"it scores a whole text, which goes in 'continuation'; for a text after a "
			"context, use 'method: likelihood'",
			document, err) < 0)
		return -1;
	return check_continuation(task, document, err);
}

int text_task_normalize(jv *task, const struct document *document, struct error *err)
{
	static const char *const of_likelihood[] = { "chat_template", NULL };
	static const char *const of_chat[] = { "images", "provision", NULL };
	bool is_implied = json_has(*task, "continuation") || task_is_rolling(*task) ||
			  uses_method(json_get(*task, "verification"), "likelihood");

	if (is_implied && !json_has(*task, "solver"))
		json_set(task, "solver", jv_string("likelihood"));
	if (task_is_likelihood(*task))
		return check_likelihood(*task, document, err);
	if (is_implied) {
		error_format(err, "the task asks for likelihoods, which 'solver: %s' does not give",
			     json_get_text(*task, "solver", ""));
		error_format_hint(err, "remove that line");
		return document_blame(document, "solver", err);
	}
	if (task_is_plain(*task) && refuse_keys(*task, of_chat, "a plain completion",
						"use 'solver: reply'", document, err) < 0)
		return -1;
	return refuse_keys(
		*task, of_likelihood, "a task that asks for no likelihoods",
		"'solver: reply' always uses the chat template, and 'solver: completion' "
		"never does",
		document, err);
}
