#ifndef SCORE_TERM_SCAN_H
#define SCORE_TERM_SCAN_H
#include "score/term.h"

/* Goes through the numbers in prose. Set `text` and `rest` to the prose, and zero the rest. */
struct term_scan {
	struct span text, rest;
	size_t count;
	bool cited; /* a citation mark has been passed over */
	/* The latest, with its sign. All of a sum or a product is one term, of unknown value. */
	struct term term;
};

/* Goes on to the next number. Returns false, and leaves `term` as it is, if there is none. */
bool term_scan_next(struct term_scan *scan);
#endif
