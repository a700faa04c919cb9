/* Likelihoods from vLLM and SGLang, whose Completions echo a prompt with its log-probabilities. */
#include <math.h>

#include "model/token_api.h"
#include "model/usage.h"

/* How vLLM names a token when it is asked for ids. */
#define ID_PREFIX "token_id:"

static jv extra_body(const struct model *model)
{
	return json_get(model->settings, "extra_body");
}

/* A server with adapters lists several models, which share their base model's length. */
static jv read_models(const struct request *request, jv body)
{
	jv models = json_get(body, "data"), chosen = json_at(models, 0), model;

	json_each(models, i, model) {
		if (json_equal(json_get(model, "id"), request->wanted) &&
		    json_has(model, "max_model_len"))
			chosen = model;
	}
	return JSON_OBJECT({ "context_length", jv_copy(json_get(chosen, "max_model_len")) });
}

static jv read_tokenizer_info(const struct request *request, jv body)
{
	static const char *const keys[] = { "bos_token", "eos_token", NULL };

	(void)request;
	return json_pick(body, keys);
}

static const struct endpoint models_endpoint = { "models", read_models, true };
static const struct endpoint info_endpoint = { "/tokenizer_info", read_tokenizer_info, true };
static const struct endpoint *const descriptions[] = { &models_endpoint, &info_endpoint, NULL };

static jv read_tokens(const struct request *request, jv body)
{
	jv texts = json_get(request->body, "prompt"), given = json_get(body, "tokens"), ids;
	jv lists = json_is_list(texts) ? jv_copy(given) : JV_ARRAY(json_or_null(given));
	bool is_valid = json_is_list(lists) &&
			json_length(lists) == (json_is_list(texts) ? json_length(texts) : 1);

	json_each(lists, i, ids)
		is_valid = is_valid && token_ids_are_valid(ids);
	if (!is_valid) {
		jv_free(lists);
		return jv_invalid();
	}
	return JSON_OBJECT({ "tokens", lists },
			   { "context_length", jv_copy(json_get(body, "max_model_len")) });
}

static struct request tokenize(const struct model *model, jv texts, bool special)
{
	static const struct endpoint endpoint = { "/tokenize", read_tokens, true };

	return token_request(&endpoint,
			     JSON_OBJECT({ "model", jv_string(model->name) },
					 { "prompt", jv_copy(texts) },
					 { "add_special_tokens", jv_bool(special) }),
			     jv_invalid());
}

static jv read_template(const struct request *request, jv body)
{
	jv ids = json_get(body, "tokens");

	(void)request;
	return token_ids_are_valid(ids) && json_length(ids)
		       ? JSON_OBJECT({ "tokens", jv_copy(ids) })
		       : jv_invalid();
}

static struct request apply_template(const struct model *model, jv messages)
{
	static const struct endpoint endpoint = { "/tokenize", read_template, true };
	bool is_open =
		json_has_text(json_at(messages, json_length(messages) - 1), "role", "assistant");

	return token_request(&endpoint,
			     JSON_OBJECT({ "model", jv_string(model->name) },
					 { "messages", jv_copy(messages) },
					 { "add_generation_prompt", jv_bool(!is_open) },
					 { "continue_final_message", jv_bool(is_open) }),
			     extra_body(model));
}

static jv read_text(const struct request *request, jv body)
{
	/* The second is SGLang's. */
	jv text = json_get(body, json_has(body, "prompt") ? "prompt" : "text");

	(void)request;
	return json_is_text(text) ? JSON_OBJECT({ "text", jv_copy(text) }) : jv_invalid();
}

static struct request detokenize(const struct model *model, jv ids)
{
	static const struct endpoint endpoint = { "/detokenize", read_text, true };

	return token_request(&endpoint,
			     JSON_OBJECT({ "model", jv_string(model->name) },
					 { "tokens", jv_copy(ids) },
					 { "skip_special_tokens", jv_false() }),
			     jv_invalid());
}

/* The highest value in a map from tokens to log-probabilities; NAN if it has none. */
static double highest(jv top)
{
	double best = NAN;
	jv token, value;

	json_each_member(top, token, value)
		best = fmax(best, json_number(value));
	return best;
}

/* The lists must have an entry for each of the prompt's tokens, and one for the token written. */
static jv sum_echoed(jv logprobs, int start, int length)
{
	jv values = json_get(logprobs, "token_logprobs"), tops = json_get(logprobs, "top_logprobs");
	bool greedy = true;
	double sum = 0;

	if (json_length(values) != length + 1 || json_length(tops) != length + 1)
		return jv_invalid();
	for (int i = start; i < length; i++) {
		double value = json_number(json_at(values, i)), best = highest(json_at(tops, i));

		sum += isnan(best) ? NAN : value;
		greedy = greedy && value >= best;
	}
	return token_value(sum, greedy);
}

static jv reply_of(jv body, owned_jv values)
{
	return JSON_OBJECT({ "values", values }, { "usage", usage_of_openai(body) },
			   { "served_model", json_from_text(json_get_text(body, "model", NULL)) });
}

static jv read_echo(const struct request *request, jv body)
{
	jv prompts = json_get(request->body, "prompt"), values = jv_array(), choice;
	int count = json_length(prompts), found = 0;

	json_each(json_get(body, "choices"), i, choice) {
		int64_t index = json_has(choice, "index") ? json_get_count(choice, "index") : i;

		if (index < 0 || index >= count || json_given(json_at(values, (int)index)))
			break;

		jv value = sum_echoed(json_get(choice, "logprobs"),
				      (int)json_number(json_at(request->wanted, (int)index)),
				      json_length(json_at(prompts, (int)index)));

		if (!jv_is_valid(value))
			break;
		values = jv_array_set(values, (int)index, value);
		found++;
	}
	if (found == count)
		return reply_of(body, values);
	jv_free(values);
	return jv_invalid();
}

static jv completion_body(const struct model *model, jv prompt, int count, bool echoes)
{
	return JSON_OBJECT({ "model", jv_string(model->name) }, { "prompt", jv_copy(prompt) },
			   { "echo", jv_bool(echoes) }, { "logprobs", jv_number(count) },
			   { "max_tokens", jv_number(1) }, { "temperature", jv_number(0) });
}

static struct request echo(const struct model *model, jv prompts, jv starts)
{
	static const struct endpoint endpoint = { "completions", read_echo, false };
	struct request request = token_request(&endpoint, completion_body(model, prompts, 1, true),
					       extra_body(model));
	jv prompt;

	request.wanted = jv_copy(starts);
	json_each(prompts, i, prompt)
		request.tokens += (size_t)json_length(prompt);
	return request;
}

/* Two tokens may have the same text, so a list that names them by text finds none. */
static jv read_next_token(const struct request *request, jv body)
{
	jv logprobs = json_get(json_at(json_get(body, "choices"), 0), "logprobs"), id;
	jv tops = json_get(logprobs, "top_logprobs"), top = json_at(tops, 0), values = jv_array();
	double best = highest(top);
	int listed = 0;
	jv key, logprob;

	json_each(json_length(tops) == 1 ? request->wanted : jv_invalid(), i, id) {
		jv name = jv_string_fmt(ID_PREFIX "%.0f", json_number(id));
		double own = json_number(json_get_by(top, name));
		jv value = token_value(own, own >= best);

		json_append(&values, jv_is_valid(value) ? value : jv_null());
		jv_free(name);
	}
	json_each_member(top, key, logprob)
		listed += span_starts(json_span(key), ID_PREFIX);
	if (json_length(values))
		return jv_object_set(reply_of(body, values), jv_string("listed"),
				     jv_number(listed));
	jv_free(values);
	return jv_invalid();
}

static struct request next_token(const struct model *model, const struct next_token *next)
{
	static const struct endpoint endpoint = { "completions", read_next_token, false };
	jv body = completion_body(model, next->prompt, next->count, false);

	json_set(&body, "return_tokens_as_token_ids", jv_true());

	struct request request = token_request(&endpoint, body, extra_body(model));

	request.wanted = jv_copy(next->wanted);
	request.tokens = (size_t)json_length(next->prompt);
	return request;
}

const struct token_api token_api_echo = {
	.name = "echo",
	.descriptions = descriptions,
	.tokenize = tokenize,
	.apply_template = apply_template,
	.detokenize = detokenize,
	.echo = echo,
	.next_token = next_token,
};
