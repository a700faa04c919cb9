#ifndef SOLVE_PAIRS_H
#define SOLVE_PAIRS_H
#include "base/json.h"

/*
 * The texts of a likelihood item, as lm-evaluation-harness pairs them. A pair is one of:
 *   {context, continuation}    white space at the context's end has moved to the continuation
 *   {messages, continuation}   the chat template is still to give the context
 *   {continuation, rolling}    a whole text, to be scored in windows
 */

/* A pair for each of the item's continuations. */
jv pairs_of_item(jv item);
/* A pair of the first form. */
jv pair_of_texts(struct span context, struct span continuation);
#endif
