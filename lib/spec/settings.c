#include "spec/settings.h"

const struct field settings_fields[] = {
	{ .key = "temperature", .kind = FIELD_NUMBER, .min = 0, .max = 100 },
	{ .key = "max_tokens", .kind = FIELD_INTEGER, .min = 1, .max = 1e9 },
	{ .key = "top_p", .kind = FIELD_NUMBER, .min = 0, .max = 1 },
	{ .key = "top_k", .kind = FIELD_INTEGER, .min = -1, .max = 1e9 },
	{ .key = "seed", .kind = FIELD_INTEGER, .min = -9e15, .max = 9e15 },
	{ .key = "stop", .kind = FIELD_TEXTS },
	{ .key = "presence_penalty", .kind = FIELD_NUMBER, .min = -100, .max = 100 },
	{ .key = "frequency_penalty", .kind = FIELD_NUMBER, .min = -100, .max = 100 },
	{ .key = "reasoning_effort", .kind = FIELD_TEXT },
	{ .key = "thinking_budget", .kind = FIELD_INTEGER, .min = -1, .max = 1e9 },
	{ .key = "extra_body", .kind = FIELD_MAPPING, .is_sent = true },
	{ .key = NULL },
};

void settings_apply(jv *evaluation, jv flags)
{
	jv given = json_get(*evaluation, "settings"), key, value;
	jv settings = json_as_object(given);

	/* These belong to the model that the flag replaces, and may be a stranger's. */
	if (json_has(flags, "model")) {
		json_set(evaluation, "program", jv_invalid());
		json_set(evaluation, "connection", jv_invalid());
	}
	json_each_member(flags, key, value) {
		bool is_setting = field_find(settings_fields, json_text(key));

		json_set(is_setting ? &settings : evaluation, json_text(key), jv_copy(value));
	}
	json_set(evaluation, "settings", settings);
}
