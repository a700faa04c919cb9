#ifndef BASE_COUNTER_H
#define BASE_COUNTER_H
#include "base/digest.h"

/* A table of counts, each under a hash of 64 bits. Starts zeroed. */
struct counter {
	struct counter_slot *slots;
	size_t capacity, used;
};

/* Returns the count under the hash. If there is none, it becomes `first`, which is not 0. */
uint32_t counter_intern(struct counter *counter, uint64_t hash, uint32_t first);
/* Counts the digest, by its first 64 bits. Returns how many times it had been seen before. */
uint32_t counter_add(struct counter *counter, const struct digest *digest);
void counter_release(struct counter *counter);
#endif
