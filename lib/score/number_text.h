#ifndef SCORE_NUMBER_TEXT_H
#define SCORE_NUMBER_TEXT_H
#include "base/text.h"

/* One spelling for the many that numbers have: ASCII digits for those of any script, and LaTeX for
 * ½, ², √ and the like. */
struct number_text {
	struct span source;
	bool numerals; /* whether Chinese and Japanese numerals such as 十八 become digits too */
	struct buf plain;
};

/* Sets `plain` from the rest. */
void number_text_make(struct number_text *text);
/* The part of the source that became this part of `plain`. */
struct span number_text_source(const struct number_text *text, struct span part);
#endif
