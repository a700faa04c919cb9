#include "score/filters.h"

#include <stdlib.h>
#include <string.h>

/* A filter that runs away on every item would otherwise take days to say so. */
#define MOST_STOPS 5
#define MOST_RESULTS 1000

static void clear(struct cached_filter *slot)
{
	filter_free(slot->filter);
	free(slot->program);
	free(slot->last_error);
	*slot = (struct cached_filter){ .program = NULL };
}

static int find(struct cached_filter **out, struct filter_cache *cache, const char *program,
		double seconds, struct error *err)
{
	struct cached_filter *slot = NULL;

	for (size_t i = 0; !slot && i < ARRAY_SIZE(cache->recent); i++) {
		if (cache->recent[i].program && cache->recent[i].seconds == seconds &&
		    strcmp(cache->recent[i].program, program) == 0)
			slot = &cache->recent[i];
	}
	if (!slot) {
		slot = &cache->recent[cache->next];
		cache->next = (cache->next + 1) % ARRAY_SIZE(cache->recent);
		clear(slot);
		slot->program = xstrdup(program);
		slot->seconds = seconds;
	}
	*out = slot;
	if (slot->filter || slot->stops >= MOST_STOPS)
		return 0;
	return filter_start_timed(&slot->filter, program, seconds, err);
}

int filter_cache_check(struct filter_cache *cache, const char *program, double seconds,
		       struct error *err)
{
	struct cached_filter *slot;

	return find(&slot, cache, program, seconds, err);
}

/* Sets *spent if the filter cannot take another input. */
static int only_result(jv *out, bool *spent, struct filter *filter, struct error *err)
{
	jv last = jv_invalid(), next;
	int count = 0, got = 1;

	while (count < MOST_RESULTS && (got = filter_result(&next, filter, err)) > 0) {
		json_replace(&last, next);
		count++;
	}
	*spent = got > 0 || filter_is_dead(filter);
	if (count > 1) {
		error_format(err, "it gave more than one result");
		got = error_hint(err, "join them with 'any' or 'all'");
	} else if (got == 0 && !count) {
		got = error_set(err, "it gave no result");
	}
	return json_return(out, last, got);
}

int filter_cache_run(jv *out, struct filter_cache *cache, const char *program, double seconds,
		     jv input, struct error *err)
{
	struct cached_filter *slot;
	bool spent;

	if (find(&slot, cache, program, seconds, err) < 0)
		return -1;
	if (!slot->filter)
		return error_set(err, "%s", slot->last_error);
	filter_feed(slot->filter, input);

	int result = only_result(out, &spent, slot->filter, err);

	slot->stops = spent ? slot->stops + 1 : 0;
	if (spent) {
		filter_free(slot->filter);
		slot->filter = NULL;
		free(slot->last_error);
		slot->last_error = xstrdup(err->message);
	}
	return result;
}

void filter_cache_release(struct filter_cache *cache)
{
	for (size_t i = 0; i < ARRAY_SIZE(cache->recent); i++)
		clear(&cache->recent[i]);
}
