#ifndef SOLVE_SEQUENCES_H
#define SOLVE_SEQUENCES_H
#include "solve/probe.h"

/* Tokens that the model reads in one go, of which those from `start` on are scored. */
struct sequence {
	int *tokens;
	int start, length;
	int pair; /* the place of the continuation that it is, or is a window of */
	int cut;  /* the tokens that its context has lost */

	int next; /* the first token that has no value yet */
	double logprob;
	bool greedy;
};

/* All of an item's sequences, in the order of its continuations. Starts zeroed. */
struct sequences {
	struct sequence *all;
	size_t count, capacity;
};

/* The texts that must be tokenized for those pairs, each once. */
jv sequences_texts(jv pairs);
/*
 * Makes the sequences by lm-evaluation-harness's rules. `tokens` has the ids of each of
 * sequences_texts. A pair that has `templated` came from the chat template. Returns absent, or the
 * item's error.
 */
jv sequences_make(struct sequences *out, const struct token_server *server, jv pairs, jv tokens);
/* How many have all their values. */
size_t sequences_finished(const struct sequences *self);
/* The length of the longest. */
int sequences_longest(const struct sequences *self);
/* Whether two unfinished sequences have the same tokens before their `next`. */
bool sequences_agree(const struct sequence *a, const struct sequence *b);
/* The first `count` tokens, as a list. */
jv sequence_ids(const struct sequence *sequence, int count);
/* Adds the {logprob, greedy} of its next `count` tokens. */
void sequence_advance(struct sequence *sequence, jv value, int count);

/* A digest of all that decides their values, apart from the model. */
jv sequences_digest(const struct sequences *self);
/* The values so far, which sequences_restore takes back. That ignores any that do not fit. */
jv sequences_progress(const struct sequences *self);
void sequences_restore(struct sequences *self, jv progress);
/* The reply's `likelihoods`, once all are finished. */
jv sequences_likelihoods(const struct sequences *self, const struct token_server *server, jv pairs);
void sequences_release(struct sequences *self);
#endif
