/* A response to one of the calls for likelihoods, which the first byte picks. Whatever is read from
 * it has the shape that model/token_api.h promises. */
#include <math.h>

#include "fuzz.h"
#include "model/token_api.h"

static struct request request_of(const struct token_api *api, unsigned call)
{
	static const struct model model = { .name = "m" };
	jv ids = JV_ARRAY(jv_number(1), jv_number(2)), text = jv_string("a");
	jv prompts = JV_ARRAY(jv_copy(ids), jv_copy(ids)), texts = JSON_TEXTS("a", "b");
	jv starts = JV_ARRAY(jv_number(1), jv_number(1));
	const struct next_token next = { .prompt = ids, .wanted = ids, .count = 2, .forced = 1 };
	struct request request;

	if (call == 0)
		request = api->tokenize(&model, text, false);
	else if (call == 1)
		request = api->apply_template(&model, texts);
	else if (call == 2)
		request = token_request(api->descriptions[0], jv_invalid(), jv_invalid());
	else if (call == 3 || !api->echo)
		request = api->next_token(&model, &next);
	else if (call == 4)
		request = api->echo(&model, prompts, starts);
	else if (call == 5)
		request = api->tokenize(&model, texts, false);
	else
		request = api->detokenize(&model, ids);
	jv_free(ids);
	jv_free(text);
	jv_free(prompts);
	jv_free(texts);
	jv_free(starts);
	return request;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	jv body, each;

	if (size < 2 ||
	    json_parse(&body, input_of(data + 2, size - 2), JSON_REPAIR, ERROR_IGNORED) < 0)
		return 0;

	struct request request =
		request_of(data[0] % 2 ? &token_api_llama : &token_api_echo, data[1] % 8);
	jv reply = request.endpoint->read(&request, body), values = json_get(reply, "values");

	REQUIRE(!jv_is_valid(values) || json_length(values) == 2);
	json_each(values, i, each)
		REQUIRE(!json_given(each) || isfinite(json_number(json_get(each, "logprob"))));
	json_each(json_get(reply, "tokens"), i, each)
		REQUIRE(token_ids_are_valid(each) || json_number(each) >= 0);
	jv_free(reply);
	jv_free(body);
	request_release(&request);
	return 0;
}
