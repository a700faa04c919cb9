#include "score/numbering.h"

#include <sodium/crypto_shorthash.h>

static void add_part(struct buf *key, jv value)
{
	if (json_given(value))
		json_print(key, value, JSON_CANONICAL);
	buf_add_char(key, '\n');
}

uint64_t numbering_hash(struct numbering *numbering, jv value)
{
	static const uint8_t seed[crypto_shorthash_KEYBYTES];
	struct buf *key = &numbering->key;
	uint64_t hash;

	add_part(key, value);
	crypto_shorthash((uint8_t *)&hash, (const uint8_t *)buf_text(key), key->len, seed);
	buf_truncate(key, 0);
	return hash ? hash : 1;
}

uint32_t numbering_of(struct numbering *numbering, jv scope, jv value)
{
	add_part(&numbering->key, scope);

	uint64_t hash = numbering_hash(numbering, value);
	uint32_t number = counter_intern(&numbering->numbers, hash, numbering->next + 1) - 1;

	if (number == numbering->next) {
		numbering->next++;
		numbering->used++;
	}
	return number;
}

uint32_t numbering_fresh(struct numbering *numbering)
{
	return numbering->next++;
}

void numbering_release(struct numbering *numbering)
{
	counter_release(&numbering->numbers);
	buf_release(&numbering->key);
	*numbering = (struct numbering){ .next = 0 };
}
