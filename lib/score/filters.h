#ifndef SCORE_FILTERS_H
#define SCORE_FILTERS_H
#include "base/filter.h"

/* The most checks that a rule may have. A cache has room for a filter of each. */
#define MOST_CHECKS 64

/* Running jq filters, kept so that a stream compiles each once. Starts zeroed. */
struct filter_cache {
	struct cached_filter {
		char *program;
		double seconds;
		struct filter *filter; /* NULL after it has had to be stopped */
		int stops;	       /* how many times in a row it had to be stopped */
		char *last_error;
	} recent[MOST_CHECKS];
	size_t next;
};

/* Fails if the program does not compile. `seconds` is its time for each input. */
int filter_cache_check(struct filter_cache *cache, const char *program, double seconds,
		       struct error *err);
/* Sets *out to the program's only result for the input. */
int filter_cache_run(jv *out, struct filter_cache *cache, const char *program, double seconds,
		     jv input, struct error *err);
void filter_cache_release(struct filter_cache *cache);
#endif
