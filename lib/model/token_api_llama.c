/*
 * Likelihoods from llama.cpp, which ignores `echo`. A bias forces the next token, and the server
 * reports the model's own log-probability of it, from before the bias.
 */
#include "model/token_api.h"
#include "model/usage.h"

#define FORCING_BIAS 1000

static jv read_props(const struct request *request, jv body)
{
	jv settings = json_get(body, "default_generation_settings");

	(void)request;
	return JSON_OBJECT({ "context_length", jv_copy(json_get(settings, "n_ctx")) },
			   { "slots", jv_copy(json_get(body, "total_slots")) },
			   { "bos_token", jv_copy(json_get(body, "bos_token")) },
			   { "eos_token", jv_copy(json_get(body, "eos_token")) });
}

static const struct endpoint props_endpoint = { "/props", read_props, true };
static const struct endpoint *const descriptions[] = { &props_endpoint, NULL };

/* A piece that is not whole UTF-8 comes as a list of bytes. */
static jv read_tokens(const struct request *request, jv body)
{
	jv ids = jv_array(), partial = jv_array(), token;

	(void)request;
	json_each(json_get(body, "tokens"), i, token) {
		json_append(&ids, json_or_null(json_get(token, "id")));
		if (json_is_list(json_get(token, "piece")))
			json_append(&partial, json_or_null(json_get(token, "id")));
	}

	bool is_valid = json_is_list(json_get(body, "tokens")) && token_ids_are_valid(ids);
	jv reply = JSON_OBJECT({ "tokens", JV_ARRAY(ids) }, { "partial", partial });

	if (!is_valid)
		json_replace(&reply, jv_invalid());
	return reply;
}

static struct request tokenize(const struct model *model, jv text, bool special)
{
	static const struct endpoint endpoint = { "/tokenize", read_tokens, true };

	return token_request(
		&endpoint,
		JSON_OBJECT({ "model", jv_string(model->name) }, { "content", jv_copy(text) },
			    { "add_special", jv_bool(special) }, { "with_pieces", jv_true() }),
		jv_invalid());
}

static jv read_template(const struct request *request, jv body)
{
	jv text = json_get(body, "prompt");

	(void)request;
	return json_is_text(text) ? JSON_OBJECT({ "text", jv_copy(text) }) : jv_invalid();
}

static struct request apply_template(const struct model *model, jv messages)
{
	static const struct endpoint endpoint = { "/apply-template", read_template, true };

	return token_request(
		&endpoint,
		JSON_OBJECT({ "model", jv_string(model->name) }, { "messages", jv_copy(messages) }),
		json_get(model->settings, "extra_body"));
}

/* The entry for that token: the one written, or one of those listed. */
static borrowed_jv entry_of(jv written, double id)
{
	jv entry;

	if (json_number(json_get(written, "id")) == id)
		return written;
	json_each(json_get(written, "top_logprobs"), i, entry) {
		if (json_number(json_get(entry, "id")) == id)
			return entry;
	}
	return jv_invalid();
}

static jv usage_of(jv body)
{
	return usage_json((struct usage){ .input = json_get_count(body, "tokens_evaluated"),
					  .output = json_get_count(body, "tokens_predicted"),
					  .cached = json_get_count(body, "timings/cache_n"),
					  .reasoning = -1 });
}

static jv read_next_token(const struct request *request, jv body)
{
	jv written = json_at(json_get(body, "completion_probabilities"), 0), id;
	jv top = json_get(written, "top_logprobs");
	double best = json_number(json_get(json_at(top, 0), "id"));

	/* Old versions cut a long prompt, and then count what is left. */
	if (!json_length(top) ||
	    json_get_count(body, "tokens_evaluated") != (int64_t)request->tokens)
		return jv_invalid();

	jv values = jv_array();

	json_each(request->wanted, i, id) {
		jv entry = entry_of(written, json_number(id));
		jv value = token_value(json_number(json_get(entry, "logprob")),
				       json_number(id) == best);

		json_append(&values, jv_is_valid(value) ? value : jv_null());
	}
	return JSON_OBJECT({ "values", values }, { "listed", jv_number(json_length(top)) },
			   { "usage", usage_of(body) },
			   { "served_model", json_from_text(json_get_text(body, "model", NULL)) });
}

/* It names no slot: a server that chooses one itself also restores the prompt from its RAM cache.
 */
static struct request next_token(const struct model *model, const struct next_token *next)
{
	static const struct endpoint endpoint = { "/completion", read_next_token, false };
	jv bias = JV_ARRAY(jv_number(next->forced), jv_number(FORCING_BIAS));
	jv body = JSON_OBJECT(
		{ "model", jv_string(model->name) }, { "prompt", jv_copy(next->prompt) },
		{ "n_predict", jv_number(1) }, { "n_probs", jv_number(next->count) },
		{ "temperature", jv_number(0) }, { "logit_bias", JV_ARRAY(bias) },
		{ "post_sampling_probs", jv_false() }, { "backend_sampling", jv_false() },
		{ "response_fields",
		  JSON_TEXTS("completion_probabilities", "model", "tokens_evaluated",
			     "tokens_predicted", "timings/cache_n") });
	struct request request =
		token_request(&endpoint, body, json_get(model->settings, "extra_body"));

	request.wanted = jv_copy(next->wanted);
	request.tokens = (size_t)json_length(next->prompt);
	return request;
}

const struct token_api token_api_llama = {
	.name = "llama.cpp",
	.descriptions = descriptions,
	.tokenize = tokenize,
	.apply_template = apply_template,
	.template_drops_bos = true,
	.next_token = next_token,
};
