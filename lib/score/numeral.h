#ifndef SCORE_NUMERAL_H
#define SCORE_NUMERAL_H
#include "score/value.h"

/* A number in digits, with the separators and the words for thousands that languages give it. All
 * text here is as number_text_make leaves it. */

/* Whether a numeral starts `rest`, which is the end of `text`. */
bool numeral_starts(struct span text, struct span rest);
/* Takes it. Returns whether it is digits alone or grouped, as the 2 of "2 1/2" must be. */
bool numeral_take(struct value *out, struct span text, struct span *rest);
/* Takes the words, as in "2 million" and "3万5千", that go on from the value just taken. */
bool numeral_take_scales(struct value *value, struct span text, struct span *rest);
#endif
