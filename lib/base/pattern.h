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

/* A walk through all the matches in a text. All but `text` start zeroed. */
struct pattern_scan {
	struct span text;
	size_t start, end; /* of the last match */
	bool has_matched;
};

/* Finds the next match, as Perl and Python do: an empty one may follow another match directly, and
 * a longer one may start where an empty one was. */
int pattern_next(struct pattern_scan *scan, struct pattern *pattern, struct error *err);
int pattern_group_count(const struct pattern *pattern);
/* A group of the match that pattern_next has just found, or with 0 all of it. It is empty if it
 * took no part. */
struct span pattern_group(const struct pattern_scan *scan, const struct pattern *pattern,
			  int group);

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
