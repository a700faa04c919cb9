#ifndef SCORE_TERM_H
#define SCORE_TERM_H
#include "score/value.h"

/* A number with all the parts that it is written in, such as -2\frac{1}{2} or 3.2 \times 10^5. All
 * text here is as number_text_make leaves it. */
struct term {
	struct span text;
	struct value value;
	bool plain; /* it is one numeral */
};

/* Takes one, without a sign, if it starts `rest`, which is the end of `text`. */
bool term_take(struct term *out, struct span text, struct span *rest);
/* Takes a ^ or a _ with what it raises or lowers. */
bool term_skip_script(struct span *rest);
/* Takes a fraction of units, such as \frac{m}{s^2}. */
bool term_skip_units(struct span *rest);

/* Takes spaces, LaTeX's included, but no line end. */
void latex_skip_spaces(struct span *rest);
/* Takes a group in braces, and sets *inside. Fails if it is not closed within `most` bytes. */
bool latex_take_group(struct span *inside, struct span *rest, size_t most);
#endif
