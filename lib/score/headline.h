#ifndef SCORE_HEADLINE_H
#define SCORE_HEADLINE_H
#include "base/json.h"

/* The one number that stands for a run, a task or a group: its mean score or, if no item has a
 * score, its first primary corpus figure. It borrows from the metrics. */
struct headline {
	const char *figure; /* the corpus figure's name; NULL for the mean */
	double value;	    /* NAN if there is none */
	borrowed_jv source; /* the object that holds its `ci95` */
	bool lower_is_better;
};

struct headline headline_of(jv metrics);
#endif
