#ifndef SPEC_OPTION_REFS_H
#define SPEC_OPTION_REFS_H
#include "base/json.h"

#define MAX_OPTIONS 26

/* Finds the options that a shuffle must not move, nor move another past, and returns a bit for
 * each. "None of the above" is one such. If an option or the question names others, as "Both A and
 * B" does, all are. `options` and `question` are lists of texts. */
uint32_t options_fixed(jv options, jv question);
#endif
