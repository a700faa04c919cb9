#ifndef SCORE_NUMBERING_H
#define SCORE_NUMBERING_H
#include "base/counter.h"

/* Gives keys the numbers 0, 1, 2 and so on, knowing each by a hash of 64 bits. Starts zeroed. */
struct numbering {
	struct counter numbers; /* each plus 1 */
	uint32_t next, used;	/* the numbers given, and those of them that keys have */
	struct buf key;
};

/* A hash of the value's canonical form. */
uint64_t numbering_hash(struct numbering *numbering, jv value);
/* The number of the key that these two make. */
uint32_t numbering_of(struct numbering *numbering, jv scope, jv value);
/* A number that no key has. */
uint32_t numbering_fresh(struct numbering *numbering);
void numbering_release(struct numbering *numbering);
#endif
