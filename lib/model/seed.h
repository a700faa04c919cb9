#ifndef MODEL_SEED_H
#define MODEL_SEED_H
#include "base/json.h"

/* Adds a repeat's number to the seed in a request's body, wherever a protocol or `extra_body` has
 * put it, so that repeats are different samples. A number below 1 changes nothing. */
void seed_add_repeat(jv *request, int64_t repeat);
#endif
