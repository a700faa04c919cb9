/* The `statics` block of run_meta.json, which GPTNT's scripts and submissions read. */
#include <string.h>

#include "run/extension.h"

/* What was measured, in GPTNT's terms; null unless that is one task. */
static jv describe(jv tasks, jv evaluation)
{
	jv task = json_at(tasks, 0), dataset = json_get(task, "dataset");
	jv split = json_get(dataset, "split"), name = json_get(evaluation, "statics_name");
	const char *source = json_get_text(dataset, "source", "");

	if (json_length(tasks) != 1)
		return jv_null();
	if (json_is_list(split) && json_length(split) == 1)
		split = json_at(split, 0);
	return JSON_OBJECT(
		{ "task_name", json_or_null(json_given(name) ? name : json_get(task, "name")) },
		{ "hf_repo_id",
		  json_from_text(text_starts(source, "hf://") ? source + strlen("hf://") : NULL) },
		{ "dataset_split",
		  span_equal(json_span(split), span_of("all")) ? jv_null() : json_or_null(split) },
		{ "requested_revision", json_or_null(json_get(dataset, "requested_revision")) },
		{ "resolved_revision", json_or_null(json_get(dataset, "resolved_revision")) },
		{ "dataset_sha256", json_or_null(json_get(dataset, "sha256")) },
		{ "allow_thinking", jv_bool(!json_is_false(json_get(evaluation, "thinking"))) });
}

static jv evaluation_of(jv statics)
{
	jv name = json_get(statics, "task_name");

	return JSON_OBJECT({ "statics_name", json_is_text(name) ? jv_copy(name) : jv_invalid() },
			   { "thinking", jv_copy(json_get(statics, "allow_thinking")) });
}

/* Scripts written for GPTNT's prediction files count on these being there. */
static void extend_reply(jv *reply)
{
	static const char *const keys[] = { "raw_output", "error", "exception" };

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		json_set(reply, keys[i], json_or_null(json_get(*reply, keys[i])));
}

const struct run_extension statics_block = { "statics", describe, evaluation_of, extend_reply };
