#include "model/logprobs.h"

static void append(jv *out, owned_jv token)
{
	if (!json_is_list(*out))
		json_replace(out, jv_array());
	json_append(out, token);
}

static jv token_of(jv text, jv logprob, owned_jv top)
{
	return JSON_OBJECT({ "token", json_or_null(text) }, { "logprob", json_or_null(logprob) },
			   { "top_logprobs", top });
}

void logprobs_add(jv *out, jv tokens)
{
	jv token;

	json_each(tokens, i, token) {
		if (json_is_object(token))
			append(out, jv_copy(token));
	}
}

void logprobs_add_parallel(jv *out, jv logprobs)
{
	jv text, other, value;

	/* llama.cpp answers in the form of a chat. */
	logprobs_add(out, json_get(logprobs, "content"));
	json_each(json_get(logprobs, "tokens"), i, text) {
		jv top = jv_array();

		json_each_member(json_at(json_get(logprobs, "top_logprobs"), i), other, value)
			json_append(&top, token_of(other, value, jv_invalid()));
		append(out, token_of(text, json_at(json_get(logprobs, "token_logprobs"), i), top));
	}
}

static jv gemini_token(jv candidate, owned_jv top)
{
	return token_of(json_get(candidate, "token"), json_get(candidate, "logProbability"), top);
}

void logprobs_add_gemini(jv *out, jv result)
{
	jv chosen, other;

	json_each(json_get(result, "chosenCandidates"), i, chosen) {
		jv top = jv_array(), others = json_at(json_get(result, "topCandidates"), i);

		json_each(json_get(others, "candidates"), j, other)
			json_append(&top, gemini_token(other, jv_invalid()));
		append(out, gemini_token(chosen, top));
	}
}
