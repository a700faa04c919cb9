#ifndef MODEL_REASONING_H
#define MODEL_REASONING_H
#include "base/json.h"

/* Finds the reasoning that a server has left in a reply's text, between a model's own marks. */

struct reasoning_split {
	struct span reasoning, answer; /* parts of the text; either may be empty */
};

/*
 * Returns whether the text holds reasoning, and if so fills *out. `cut` is whether the token limit
 * ended the text. `messages` are the prompt's: a mark made of ordinary words is left in the
 * answer if the prompt asks for it.
 */
bool reasoning_split(struct reasoning_split *out, struct span text, bool cut, jv messages);
/* Splits the text by the rules of revision 1, which knew only <think> tags. */
bool reasoning_split_v1(struct reasoning_split *out, struct span text);
#endif
