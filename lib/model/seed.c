#include "model/seed.h"

#include <errno.h>
#include <stdlib.h>

/* A sum past `largest` starts again from 0. A seed that is itself past it is left as it is. */
static void add_to(jv *object, const char *key, int64_t repeat, int64_t largest)
{
	if (!json_is_integer(json_get(*object, key)))
		return;

	jv text = json_scalar_text(json_get(*object, key));

	errno = 0;

	int64_t seed = strtoll(json_text(text), NULL, 10);

	if (!errno && seed <= largest) {
		seed = seed > largest - repeat ? repeat - (largest - seed) - 1 : seed + repeat;
		json_replace(&text, jv_string_fmt("%lld", (long long)seed));
		json_set(object, key, json_from_literal(json_span(text)));
	}
	jv_free(text);
}

void seed_add_repeat(jv *request, int64_t repeat)
{
	if (repeat < 1)
		return;
	add_to(request, "seed", repeat, INT64_MAX);
	/* Mistral's name for it. */
	add_to(request, "random_seed", repeat, INT64_MAX);

	/* Gemini's has 32 bits. */
	jv config = jv_copy(json_get(*request, "generationConfig"));

	add_to(&config, "seed", repeat, INT32_MAX);
	json_set(request, "generationConfig", config);
}
