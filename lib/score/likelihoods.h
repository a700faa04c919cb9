#ifndef SCORE_LIKELIHOODS_H
#define SCORE_LIKELIHOODS_H
#include "score/method.h"

/* What the methods that read a reply's `likelihoods` share. */

/* The key `metrics`. */
extern const struct field likelihood_options[];

/* Fails if the check has a key that is about a reply's text, or a metric that is not `known`. */
int likelihoods_check_rule(jv check, const char *const *known, struct error *err);
/* How many continuations the record asks about; 0 if it does not say. */
int likelihoods_asked(jv record);
/* Fails unless the record has `count` likelihoods, each with a finite `logprob`. */
int likelihoods_check_reply(jv record, int count, struct error *err);
double likelihood_logprob(jv record, int continuation);
bool likelihood_is_greedy(jv record, int continuation);
/* How many tokens the continuation's context lost, to fit the model. */
int64_t likelihood_tokens_cut(jv record, int continuation);

/* An option's letter, or past Z its index from 0. */
jv option_label(int option);
/* The index that such a label stands for; -1 if it is none. */
int option_of_label(jv label);
#endif
