#include "score/numbering.h"

#include <sodium/crypto_shorthash.h>
#include <stdlib.h>

struct numbered {
	uint64_t hash; /* 0 in a free slot */
	uint32_t number;
};

static struct numbered *slot_for(const struct numbering *numbering, uint64_t hash)
{
	size_t at = hash & (numbering->capacity - 1);

	while (numbering->slots[at].hash && numbering->slots[at].hash != hash)
		at = (at + 1) & (numbering->capacity - 1);
	return &numbering->slots[at];
}

static void grow(struct numbering *numbering)
{
	struct numbered *old = numbering->slots;
	size_t count = numbering->capacity;

	numbering->capacity = count ? 2 * count : 256;
	numbering->slots = xalloc(numbering->capacity * sizeof(*old));
	for (size_t i = 0; i < count; i++) {
		if (old[i].hash)
			*slot_for(numbering, old[i].hash) = old[i];
	}
	free(old);
}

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

	if (4 * numbering->used >= 3 * numbering->capacity)
		grow(numbering);

	struct numbered *slot = slot_for(numbering, hash);

	if (!slot->hash) {
		*slot = (struct numbered){ hash, numbering->next++ };
		numbering->used++;
	}
	return slot->number;
}

uint32_t numbering_fresh(struct numbering *numbering)
{
	return numbering->next++;
}

void numbering_release(struct numbering *numbering)
{
	free(numbering->slots);
	buf_release(&numbering->key);
	*numbering = (struct numbering){ .next = 0 };
}
