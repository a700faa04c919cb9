#include "model/diagnosis.h"

#include <stdlib.h>
#include <string.h>

#include "model/protocol.h"

#define CHANGE_HINT "leave it out or change it, which makes a new run"
#define THINKING_HINT                                                                              \
	"older Claude and Gemini models take the setting 'thinking_budget' in place of "           \
	"--reasoning-effort, newer ones the reverse, and some cannot stop thinking; " CHANGE_HINT

borrowed_jv error_in_body(jv body)
{
	/* Google's gateways wrap it in a list, and OpenRouter may put it in the choice. */
	jv outer = json_is_list(body) && json_length(body) ? json_at(body, 0) : body;
	jv error = json_get(outer, "error");

	if (!json_given(error))
		error = json_get(json_at(json_get(outer, "choices"), 0), "error");
	return json_given(error) ? error : outer;
}

jv error_from_upstream(jv error)
{
	jv raw = json_get(json_get(error, "metadata"), "raw"), body;

	if (!json_given(raw))
		return jv_invalid();
	if (!json_is_text(raw) || json_parse(&body, json_span(raw), JSON_REPAIR, ERROR_IGNORED) < 0)
		body = jv_copy(raw);

	jv inner = jv_copy(error_in_body(body));

	jv_free(body);
	return inner;
}

static const char *words_of(jv error)
{
	return json_is_text(error) ? json_text(error) : json_get_text(error, "message", "");
}

static bool says(jv error, const char *const *phrases)
{
	while (*phrases && !strcasestr(words_of(error), *phrases))
		phrases++;
	return *phrases;
}

static bool is_coded(jv error, const char *const *codes)
{
	return text_among(json_get_text(error, "code", ""), codes) ||
	       text_among(json_get_text(error, "type", ""), codes);
}

borrowed_jv error_detail(jv error, const char *key)
{
	jv one;

	json_each(json_get(error, "details"), i, one) {
		if (json_has(one, key))
			return json_get(one, key);
	}
	return jv_invalid();
}

static bool is_out_of_money(jv error, int64_t status)
{
	static const char *const codes[] = { "insufficient_quota",
					     "credit_balance_exhausted",
					     "organization_usage_limit_exceeded",
					     "billing_error",
					     "blocked_api_access",
					     NULL };
	/* Anthropic's and Gemini's. A rate limit says "quota" and "billing" too. */
	static const char *const phrases[] = { "credit balance is too low", "API usage limits",
					       "monthly spending cap", "credits are depleted",
					       NULL };
	jv violation;

	json_each(error_detail(error, "violations"), i, violation) {
		if (strstr(json_get_text(violation, "quotaId", ""), "PerDay"))
			return true;
	}
	return status == 402 || is_coded(error, codes) ||
	       ((status == 400 || status == 429) && says(error, phrases)) ||
	       text_ends(json_get_text(error, "code", ""), "_spend_limit_exceeded") ||
	       json_has_text(json_get(error, "details"), "error_code",
			     "enforced_spend_limit_reached");
}

static bool is_too_long(jv error)
{
	static const char *const codes[] = { "context_length_exceeded", "exceed_context_size_error",
					     NULL };
	static const char *const phrases[] = {
		"maximum context length", "prompt is too long",
		"exceeds the maximum number of tokens", "exceeds the context window",
		"than the context length", "than the model's context length",
		"`max_new_tokens` must be", "reduce the length of the messages",
		"exceed context limit", "input is too long", "exceeds the available context size",
		"maximum model length",
		/* vLLM subtracts the prompt from the context. */
		"max_tokens must be at least 1, got", NULL
	};

	return is_coded(error, codes) || says(error, phrases);
}

/* OpenRouter, DeepSeek, Groq and Together say so with a 400. */
static bool is_unknown_model(jv error, int64_t status)
{
	static const char *const codes[] = { "model_not_found", "model_not_available",
					     "model_decommissioned", NULL };
	static const char *const phrases[] = { "not a valid model ID", "Model Not Exist", NULL };

	return status == 404 || status == 405 ||
	       (status < 429 && (is_coded(error, codes) || says(error, phrases)));
}

/* Whether the text starts with a field that holds a setting, in any protocol. */
static bool starts_with_setting(const char *text)
{
	static const char *const names[] = {
		"temperature",
		"top_p",
		"top_k",
		"seed",
		"stop_sequences",
		"presence_penalty",
		"frequency_penalty",
		"reasoning_effort",
		"reasoning.",
		"thinking",
		"output_config",
		"tool_choice",
		"response_format",
		"stream_options",
	};
	struct span rest = span_of(text + strspn(text, "`'\""));

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (span_take(&rest, names[i]))
			return true;
	}
	return false;
}

/* A complaint about the token limit that speaks of the prompt may be about one long item. */
static bool is_bad_token_limit(jv error)
{
	static const char *const names[] = { "max_tokens", "max_completion_tokens",
					     "max_output_tokens" };
	static const char *const of_prompt[] = { "context", "prompt", "input", NULL };
	const char *words = words_of(error) + strspn(words_of(error), "`'\"");

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (json_has_text(error, "param", names[i]) || text_starts(words, names[i]))
			return !says(error, of_prompt) || strcasestr(words, "Input should be");
	}
	return false;
}

static bool is_messages_field(const char *field)
{
	return text_starts(field, "messages") || text_starts(field, "input") ||
	       text_starts(field, "contents");
}

bool error_is_about_item(jv error)
{
	static const char *const phrases[] = { "image", "messages", "contents", NULL };

	return is_messages_field(json_get_text(error, "param", "")) || says(error, phrases);
}

/* Whether the error is about a setting, and so would recur for every item. */
static bool is_bad_setting(jv error)
{
	static const char *const codes[] = { "unsupported_parameter", "unsupported_value",
					     "unknown_parameter", NULL };
	static const char *const fields[] = { "stop", "stream", "tools", NULL };
	static const char *const phrases[] = {
		/* Anthropic */
		"not support effort",
		"not support the effort",
		"thinking is not supported",
		"Extra inputs are not permitted",
		/* Gemini */
		"thinking level",
		"thinking budget",
		"only works in thinking mode",
		"Budget 0 is invalid",
		"Thinking is not enabled",
		"thinking_config",
		"generation_config",
		"maxOutputTokens",
		"Penalty is not enabled",
		"Function calling is not enabled",
		/* OpenAI */
		"Unrecognized request argument",
		"Unsupported parameter",
		/* vLLM, llama.cpp, Ollama and DeepSeek */
		"--enable-auto-tool-choice",
		"--tool-call-parser",
		"requires --jinja",
		"does not support tools",
		"does not support thinking",
		"Invalid max_tokens",
		NULL,
	};
	const char *field = json_get_text(error, "param", "");

	return starts_with_setting(field) || starts_with_setting(words_of(error)) ||
	       text_among(field, fields) || is_bad_token_limit(error) ||
	       (is_coded(error, codes) && *field && !is_messages_field(field)) ||
	       (says(error, phrases) && !error_is_about_item(error));
}

static const char *hint_for_setting(jv error)
{
	static const char *const phrases[] = { "thinking", "effort", "budget", NULL };

	/* OpenAI's protocols name the field, and have no 'thinking_budget'. */
	return says(error, phrases) && !json_has(error, "param") ? THINKING_HINT : CHANGE_HINT;
}

/* OpenRouter's moderation is a 403 with `reasons`. */
static bool is_blocked(jv error)
{
	static const char *const codes[] = { "content_filter",
					     "content_policy_violation",
					     "image_content_policy_violation",
					     "misalignment_policy_violation",
					     "invalid_prompt",
					     "bio_policy",
					     "cyber_policy",
					     NULL };
	static const char *const phrases[] = { "content filtering policy",
					       "content management policy", "Content Exists Risk",
					       NULL };

	return is_coded(error, codes) || says(error, phrases) ||
	       json_has(json_get(error, "promptFeedback"), "blockReason") ||
	       json_has(json_get(error, "metadata"), "reasons");
}

/* Whether the test holds for the error, or for the upstream one inside it. */
static bool holds_within(bool (*test)(jv error), jv error)
{
	jv upstream = error_from_upstream(error);
	bool holds = test(error) || test(upstream);

	jv_free(upstream);
	return holds;
}

static bool is_cut_reply(jv error)
{
	static const char *const phrases[] = { "max_tokens or model output limit was reached",
					       "because max_tokens was reached", NULL };

	return says(error, phrases);
}

bool error_is_cut_reply(jv error)
{
	return holds_within(is_cut_reply, error);
}

/* Groq's codes, and Ollama's words. */
static bool is_bad_tool_call(jv error)
{
	static const char *const codes[] = { "tool_use_failed", "output_parse_failed", NULL };

	return is_coded(error, codes) || text_starts(words_of(error), "error parsing tool call");
}

bool error_is_bad_tool_call(jv error)
{
	return holds_within(is_bad_tool_call, error);
}

/* A failure under 200, or inside a stream, has its real status in its code or its type. */
static int64_t real_status(jv error, long status)
{
	static const struct {
		const char *name;
		int64_t status;
	} names[] = {
		{ "invalid_request_error", 400 }, { "data_residency_mismatch", 400 },
		{ "authentication_error", 401 },  { "invalid_api_key", 401 },
		{ "permission_error", 403 },	  { "not_found_error", 404 },
		{ "model_not_found", 404 },	  { "rate_limit_error", 429 },
		{ "rate_limit_exceeded", 429 },	  { "overloaded_error", 529 },
	};
	int64_t code =
		json_get_count(error, json_has(error, "status_code") ? "status_code" : "code");

	if (status >= 300)
		return status;
	if (code >= 400 && code < 600)
		return code;
	/* Responses has a dozen codes for an image that it cannot use. */
	if (strstr(json_get_text(error, "code", ""), "image"))
		return 400;
	for (size_t i = ARRAY_SIZE(names); i-- > 0;) {
		if (json_has_text(error, "code", names[i].name) ||
		    json_has_text(error, "type", names[i].name))
			return names[i].status;
	}
	return status;
}

/* Whether Gemini bars the account or its region, by a 400 or by a reply's finish reason. */
static bool is_barred(jv error)
{
	return strcasestr(words_of(error), "User location is not supported") ||
	       json_has_text(json_at(json_get(error, "candidates"), 0), "finishReason",
			     "PUP_LIMITED_DISABLED");
}

/* An upstream host's key and credit are not the user's, so only the outer error tells of those. */
struct diagnosis diagnose(jv error, long http_status)
{
	const char *reason = json_text(error_detail(error, "reason"));
	int64_t status = real_status(error, http_status);

	if (is_out_of_money(error, status))
		return (struct diagnosis){ "quota", ACTION_STOP, "the account's quota is used up",
					   "add credit or raise the limit" };
	if (holds_within(is_blocked, error))
		return (struct diagnosis){ "blocked", ACTION_NONE,
					   "the provider's filter blocked the prompt or the reply",
					   NULL };
	/* Together may send this as a 403. */
	if (holds_within(is_too_long, error))
		return (struct diagnosis){ "too_long", ACTION_NONE, "the prompt is too long",
					   NULL };
	if (status == 401 || status == 403 || (reason && strcmp(reason, "API_KEY_INVALID") == 0))
		return (struct diagnosis){ "access", ACTION_STOP, "the key was refused",
					   "check the key, and that it may use this model" };
	if (is_barred(error))
		return (struct diagnosis){
			"access", ACTION_STOP, "the service is closed to this caller",
			"check the account, and the regions that the service is offered in"
		};
	if (status == 407)
		return (struct diagnosis){ "access", ACTION_STOP, "the proxy asks for a password",
					   "put it in the proxy's URL" };
	if (is_unknown_model(error, status))
		return (struct diagnosis){ "not_found", ACTION_STOP, "no such model or path",
					   "check the model's name and the base URL" };
	if (status >= 300 && status < 400)
		return (struct diagnosis){ "redirect", ACTION_STOP, "the server redirects",
					   "calls follow no redirect, so give the final base URL" };
	if ((status == 400 || status == 422) && holds_within(is_bad_setting, error) &&
	    !error_is_cut_reply(error))
		return (struct diagnosis){ "setting", ACTION_STOP, "the model refuses a setting",
					   hint_for_setting(error) };
	/* OpenAI also sends a 429 for a request that no minute has room for. */
	if (status == 429 && !strcasestr(words_of(error), "tokens must be reduced"))
		return (struct diagnosis){ "rate_limit", ACTION_SLOW_DOWN, "too many requests",
					   NULL };
	if (status == 498 || status == 503 || status == 529)
		return (struct diagnosis){ "server", ACTION_SLOW_DOWN, "the server is overloaded",
					   NULL };
	if (status == 408 || status == 409 || status >= 499)
		return (struct diagnosis){ "server", ACTION_RETRY, "the server failed", NULL };
	if (status >= 400)
		return (struct diagnosis){ "request", ACTION_NONE, "the request was refused",
					   NULL };
	return (struct diagnosis){ "bad_reply", ACTION_RETRY, "the response holds no reply", NULL };
}

/* Whether the words hold the number whole. */
static bool quotes_number(const char *words, double number)
{
	for (char *end; *(words += strcspn(words, "0123456789")); words = end) {
		if ((double)strtoll(words, &end, 10) == number)
			return true;
	}
	return false;
}

unsigned error_refused_defaults(jv error, long http_status, double max_tokens)
{
	static const char *const limit[] = { "range of max_tokens", "Streaming is required",
					     "Streaming is strongly recommended", NULL };
	static const char *const thoughts[] = { "display",
						"thoughts",
						"Thinking is not enabled",
						"does not support thinking",
						"thinkingConfig",
						"thinking_config",
						NULL };
	int64_t status = real_status(error, http_status);

	if (status == 404 || status == 405)
		return json_has_text(error, "code", "model_not_found") ? 0 : DEFAULT_PATH;
	if (status != 400 && status != 422)
		return 0;
	return (says(error, limit) || quotes_number(words_of(error), max_tokens)
			? DEFAULT_HIGH_LIMIT
			: 0) |
	       (says(error, thoughts) ? DEFAULT_THOUGHTS : 0) |
	       (strcasestr(words_of(error), "cache_control") ? DEFAULT_CACHING : 0);
}
