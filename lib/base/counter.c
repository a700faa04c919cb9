#include "base/counter.h"

#include <stdlib.h>
#include <string.h>

struct __attribute__((packed)) counter_slot {
	uint64_t key;
	uint32_t count; /* 0 for an empty slot */
};

static struct counter_slot *find(const struct counter *counter, uint64_t key)
{
	size_t at = key % counter->capacity;

	while (counter->slots[at].count && counter->slots[at].key != key)
		at = (at + 1) % counter->capacity;
	return &counter->slots[at];
}

static void grow(struct counter *counter)
{
	struct counter old = *counter;

	counter->capacity = 2 * old.capacity + 61;
	counter->slots = xalloc(counter->capacity * sizeof(*counter->slots));
	for (size_t i = 0; i < old.capacity; i++) {
		if (old.slots[i].count)
			*find(counter, old.slots[i].key) = old.slots[i];
	}
	free(old.slots);
}

/* The key's slot, whose count the caller must not leave at 0. */
static struct counter_slot *claim(struct counter *counter, uint64_t key)
{
	if (counter->used >= counter->capacity / 4 * 3)
		grow(counter);

	struct counter_slot *slot = find(counter, key);

	counter->used += !slot->count;
	slot->key = key;
	return slot;
}

uint32_t counter_intern(struct counter *counter, uint64_t hash, uint32_t first)
{
	struct counter_slot *slot = claim(counter, hash);

	if (!slot->count)
		slot->count = first;
	return slot->count;
}

uint32_t counter_add(struct counter *counter, const struct digest *digest)
{
	char start[17] = "";

	memcpy(start, digest->hex, sizeof(start) - 1);
	return claim(counter, strtoull(start, NULL, 16))->count++;
}

void counter_release(struct counter *counter)
{
	free(counter->slots);
	*counter = (struct counter){ .slots = NULL };
}
