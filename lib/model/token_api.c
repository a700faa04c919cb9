#include "model/token_api.h"

#include <limits.h>
#include <string.h>

/* llama.cpp gives the lowest float for a probability that has underflowed. */
#define LOWEST_LOGPROB (-1e30)
/* Rounding may lift a certain token's value a little above 0. */
#define HIGHEST_LOGPROB 1e-2

static const struct token_api *const apis[] = { &token_api_echo, &token_api_llama };

int token_api_find(const struct token_api **out, const struct model *model, struct error *err)
{
	const char *name = json_get_text(model->provider, "likelihoods", NULL);

	for (size_t i = 0; name && i < ARRAY_SIZE(apis); i++) {
		if (strcmp(apis[i]->name, name) == 0) {
			*out = apis[i];
			return 0;
		}
	}
	if (name) {
		error_format(err, "the provider '%s' has the unknown 'likelihoods: %s'",
			     model->provider_name, name);
		return error_hint(err, "use 'echo' for vLLM and SGLang, or 'llama.cpp'");
	}
	error_format(err,
		     "'%s' gives no likelihoods of a given text, and the task is scored by them",
		     model->full_name);
	return error_hint(err, "serve the model with vLLM, SGLang or llama.cpp, and name it as "
			       "vllm/NAME, sglang/NAME or llama.cpp/NAME; a provider of your own "
			       "needs the key 'likelihoods' (man assay-provider)");
}

struct request token_request(const struct endpoint *endpoint, owned_jv body, jv extra_body)
{
	/* The body's own fields win, since its response is read by them. */
	if (json_is_object(extra_body))
		body = jv_object_merge(jv_copy(extra_body), body);
	return (struct request){ .kind = REQUEST_LIKELIHOOD, .endpoint = endpoint, .body = body };
}

bool token_ids_are_valid(jv ids)
{
	jv id;

	json_each(ids, i, id) {
		double number = json_number(id);

		if (!(number >= 0 && number < INT_MAX) || number != (int)number)
			return false;
	}
	return json_is_list(ids);
}

jv token_value(double logprob, bool greedy)
{
	if (!(logprob > LOWEST_LOGPROB && logprob < HIGHEST_LOGPROB))
		return jv_invalid();
	return JSON_OBJECT({ "logprob", jv_number(logprob) }, { "greedy", jv_bool(greedy) });
}
