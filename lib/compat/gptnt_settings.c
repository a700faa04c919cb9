/* Pydantic AI's model settings, as assay's. */
#include "compat/gptnt_settings.h"

#include <string.h>

#include "compat/hydra.h"
#include "spec/settings.h"

/* Where each goes: under `settings`, at a dotted path. A row with a protocol is for that alone. */
static const struct place {
	const char *key, *protocol, *path;
} places[] = {
	{ "max_tokens", NULL, "max_tokens" },
	{ "temperature", NULL, "temperature" },
	{ "top_p", NULL, "top_p" },
	{ "top_k", NULL, "top_k" },
	{ "seed", NULL, "seed" },
	{ "stop_sequences", NULL, "stop" },
	{ "extra_body", NULL, "extra_body" },
	{ "presence_penalty", NULL, "presence_penalty" },
	{ "frequency_penalty", NULL, "frequency_penalty" },
	{ "logit_bias", "openai-chat", "extra_body.logit_bias" },
	{ "service_tier", "openai", "extra_body.service_tier" },
	{ "openai_service_tier", "openai", "extra_body.service_tier" },
	{ "openai_store", "openai", "extra_body.store" },
	{ "openai_user", "openai", "extra_body.user" },
	{ "openai_prompt_cache_key", "openai", "extra_body.prompt_cache_key" },
	{ "openai_reasoning_effort", "openai", "reasoning_effort" },
	{ "anthropic_service_tier", "anthropic", "extra_body.service_tier" },
	{ "anthropic_metadata", "anthropic", "extra_body.metadata" },
	{ "anthropic_thinking", "anthropic", "extra_body.thinking" },
	{ "google_safety_settings", "gemini", "extra_body.safetySettings" },
	{ "google_video_resolution", "gemini", "extra_body.generationConfig.mediaResolution" },
	{ "google_thinking_config", "gemini", "extra_body.generationConfig.thinkingConfig" },
};

/* These change no reply, and are no part of a fingerprint. */
static const char *const uncounted[] = {
	"extra_headers",
	"timeout",
	"service_tier",
	"anthropic_service_tier",
	"anthropic_speed",
	"anthropic_cache",
	"anthropic_cache_instructions",
	"anthropic_cache_messages",
	"anthropic_cache_tool_definitions",
	"anthropic_metadata",
	"anthropic_eager_input_streaming",
	"openai_service_tier",
	"openai_prompt_cache_key",
	"openai_prompt_cache_retention",
	"openai_store",
	"openai_user",
	"openai_continuous_usage_stats",
	"openai_logprobs",
	"openai_top_logprobs",
	"google_cloud_service_tier",
	"google_labels",
	"google_logprobs",
	"google_top_logprobs",
	NULL,
};

static const char *model_name(jv player)
{
	return strchr(json_get_text(player, "model", "/"), '/') + 1;
}

/* OpenAI's models that cannot be told not to reason. */
static bool always_reasons(const char *name)
{
	return strcmp(name, "gpt-5") == 0 || text_starts(name, "gpt-5-") ||
	       (name[0] == 'o' && name[1] >= '1' && name[1] <= '9');
}

/* Of OpenAI's models only the first GPT-5 takes `minimal`; the others answer it with an error. */
static const char *accepted_effort(const char *name, const char *effort)
{
	if (always_reasons(name) && strcmp(effort, "none") == 0)
		effort = "minimal";
	if (strcmp(effort, "minimal") == 0 &&
	    (text_starts(name, "gpt-5.") || (always_reasons(name) && name[0] == 'o')))
		return "low";
	return effort;
}

/* `thinking` is an effort, true for a middling one, or false for as little as the model allows. */
static void convert_thinking(jv *settings, const struct model_class *class, const char *name,
			     jv thinking)
{
	const char *effort = json_is_text(thinking) ? json_text(thinking) : "medium";

	if (json_is_false(thinking)) {
		if (text_starts(class->protocol, "anthropic"))
			return;
		if (text_starts(name, "gemini-2")) {
			json_set(settings, "thinking_budget", jv_number(0));
			return;
		}
		effort = text_starts(class->protocol, "gemini") ? "minimal" : "none";
	}
	if (!json_has(*settings, "reasoning_effort"))
		json_set(settings, "reasoning_effort", jv_string(accepted_effort(name, effort)));
}

static int convert(jv *settings, const struct model_class *class, const char *key, jv value,
		   struct error *err)
{
	for (const struct place *place = places; place < places + ARRAY_SIZE(places); place++) {
		if (strcmp(place->key, key) != 0 ||
		    (place->protocol && !text_starts(class->protocol, place->protocol)))
			continue;

		const struct field *field = field_find(settings_fields, place->path);
		jv read = jv_invalid();

		if (field && field_read(&read, field, value, err) < 0)
			return error_prefix(err, "'model_settings.%s'", key);
		hydra_merge(settings, place->path, field ? read : jv_copy(value));
		return 0;
	}
	if (text_among(key, uncounted)) {
		warning("the player's setting '%s' has no effect in assay", key);
		return 0;
	}
	error_format(err, "assay does not support 'model_settings.%s' for %s", key, class->name);
	return error_hint(err,
			  "remove it, or write what the service should get under 'extra_body'");
}

/* OpenAI's models refuse these while they reason, and GPTNT's base gives everyone a temperature. */
static void drop_sampling(jv *settings, jv player)
{
	const char *effort = json_get_text(*settings, "reasoning_effort", NULL);
	const char *name = model_name(player);

	if (always_reasons(name) ||
	    (text_starts(name, "gpt-5") && effort && strcmp(effort, "none") != 0)) {
		json_set(settings, "temperature", jv_invalid());
		json_set(settings, "top_p", jv_invalid());
	}
}

int player_convert_settings(jv *player, jv *counted, const struct model_class *class, jv given,
			    struct error *err)
{
	jv settings = jv_object(), kept = jv_object(), key, value;
	int result = 0;

	json_each_member(given, key, value) {
		if (!text_among(json_text(key), uncounted))
			json_set(&kept, json_text(key), jv_copy(value));
		if (!json_given(value) || result < 0)
			continue;
		if (strcmp(json_text(key), "thinking") == 0)
			convert_thinking(&settings, class, model_name(*player), value);
		else if (strcmp(json_text(key), "timeout") == 0 && json_number(value) > 0)
			json_set(player, "task_timeout_sec", jv_number(json_number(value)));
		else
			result = convert(&settings, class, json_text(key), value, err);
	}
	drop_sampling(&settings, *player);
	json_set(player, "settings", settings);
	return json_return(counted, kept, result);
}
