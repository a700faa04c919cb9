#ifndef MODEL_LOGPROBS_H
#define MODEL_LOGPROBS_H
#include "base/json.h"

/*
 * A reply's `logprobs`: [{token, logprob, top_logprobs: [{token, logprob}]}], one for each token
 * that the model wrote. These add a response's own form to the list *out, which may be absent.
 */

/* A list in the form of Chat Completions and Responses. Its other members, such as `bytes`, stay.
 */
void logprobs_add(jv *out, jv tokens);
/* A choice's `logprobs` in Completions, which has parallel lists. */
void logprobs_add_parallel(jv *out, jv logprobs);
/* A candidate's `logprobsResult` in Gemini. */
void logprobs_add_gemini(jv *out, jv result);
#endif
