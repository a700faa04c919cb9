#ifndef BASE_PATTERN_H
#define BASE_PATTERN_H
#include "base/error.h"
#include "base/text.h"

/* Regular expressions in Perl's syntax, over valid UTF-8. */
struct pattern;

/* These return 1 for a match and 0 for none. A search that runs away fails, naming the pattern. */
int pattern_test(struct pattern *pattern, struct span text, struct error *err);
/* Sets *out to the last match's first group that took part, or to all of it if none did. */
int pattern_last(struct span *out, struct pattern *pattern, struct span text, struct error *err);

/* Compiled patterns, kept while they are in use so that a stream compiles each once. */
struct pattern_cache {
	/* The last used comes first. There is room for two patterns for each check of a rule. */
	struct pattern *recent[128];
	/* Patterns go to Oniguruma as they are, without pattern_from_perl, as in revision 1. */
	bool untranslated;
};

/* *out is the cache's, and valid until the next call. */
int pattern_cached(struct pattern **out, struct pattern_cache *cache, struct span source,
		   struct error *err);
void pattern_cache_release(struct pattern_cache *cache);
#endif
