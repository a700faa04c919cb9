#include "base/pattern.h"

#include <limits.h>
#include <oniguruma.h>
#include <stdlib.h>

#include "base/pattern_perl.h"

/* Counted in backtracking steps, not seconds, so that the verdict is the same on every machine. */
#define MAX_BACKTRACKS 200000000UL
/* After this many searches in a row hit MAX_BACKTRACKS, the rest fail at once, to save hours. */
#define MOST_RUNAWAYS 5

struct pattern {
	OnigRegex regex;
	OnigRegion *region;
	struct buf source;
	int groups;   /* in the user's pattern; pattern_from_perl may add more */
	int runaways; /* in a row */
};

static int new_regex(OnigRegex *out, struct span source, OnigUChar *reason)
{
	static bool started;
	const OnigUChar *text = (const OnigUChar *)source.data;
	OnigErrorInfo info;

	if (!started) {
		onig_initialize((OnigEncoding[]){ ONIG_ENCODING_UTF8 }, 1);
		onig_set_retry_limit_in_search(MAX_BACKTRACKS);
		started = true;
	}

	int code = onig_new(out, text, text + source.len, ONIG_OPTION_CAPTURE_GROUP,
			    ONIG_ENCODING_UTF8, ONIG_SYNTAX_PERL_NG, &info);

	if (code != ONIG_NORMAL)
		onig_error_code_to_str(reason, code, &info);
	return code;
}

static int refuse(struct span source, int code, const OnigUChar *reason, struct error *err)
{
	error_format(err, "invalid regular expression '%.*s': %s",
		     source.len < 200 ? (int)source.len : 200, source.data, reason);
	switch (code) {
	case ONIGERR_UNDEFINED_GROUP_OPTION:
	case ONIGERR_UNDEFINED_CALLOUT_NAME:
	case ONIGERR_INVALID_LOOK_BEHIND_PATTERN:
		return error_hint(err, "'man assay-score' lists what of Perl's syntax is missing");
	case ONIGERR_UNDEFINED_GROUP_REFERENCE:
	case ONIGERR_UNDEFINED_NAME_REFERENCE:
	case ONIGERR_INVALID_BACKREF:
		return error_hint(err, "refer only to groups that the pattern has");
	default:
		return error_hint(err,
				  "put a backslash before a bracket or sign that is meant as text");
	}
}

static int compile(struct pattern **out, struct span source, bool untranslated, struct error *err)
{
	OnigUChar reason[ONIG_MAX_ERROR_MESSAGE_LEN];
	struct buf translated = BUF_INIT;
	OnigRegex regex;

	if (text_valid_utf8(source) < source.len)
		return error_set(err, "the regular expression is not UTF-8");

	int groups = untranslated ? INT_MAX : pattern_from_perl(&translated, source);
	int code = new_regex(&regex, untranslated ? source : span_of_buf(&translated), reason);

	buf_release(&translated);
	if (code != ONIG_NORMAL)
		return refuse(source, code, reason, err);
	*out = xalloc(sizeof(**out));
	(*out)->regex = regex;
	(*out)->region = onig_region_new();
	(*out)->groups = groups;
	buf_add_span(&(*out)->source, source);
	return 0;
}

/* A match that may not be empty has to start at `from`. */
static int search_with(struct pattern *pattern, struct span text, size_t from,
		       OnigOptionType options, struct error *err)
{
	const OnigUChar *start = (const OnigUChar *)text.data, *end = start + text.len;
	int code = ONIGERR_RETRY_LIMIT_IN_SEARCH_OVER;

	if (pattern->runaways < MOST_RUNAWAYS) {
		code = options & ONIG_OPTION_FIND_NOT_EMPTY
			       ? onig_match(pattern->regex, start, end, start + from,
					    pattern->region, options)
			       : onig_search(pattern->regex, start, end, start + from, end,
					     pattern->region, options);
		pattern->runaways = code < ONIG_MISMATCH ? pattern->runaways + 1 : 0;
	}
	if (code >= 0 || code == ONIG_MISMATCH)
		return code >= 0;
	error_format(err, "the regular expression '%.200s' ran away and was stopped",
		     buf_text(&pattern->source));
	return error_hint(err, "avoid a repeat inside a repeat, such as (a+)+");
}

static int search(struct pattern *pattern, struct span text, size_t from, struct error *err)
{
	return search_with(pattern, text, from, ONIG_OPTION_NONE, err);
}

int pattern_test(struct pattern *pattern, struct span text, struct error *err)
{
	return search(pattern, text, 0, err);
}

static struct span captured(const struct pattern *pattern, struct span text)
{
	const OnigRegion *region = pattern->region;
	int group = 1;

	while (group < region->num_regs && region->beg[group] == ONIG_REGION_NOTPOS)
		group++;
	if (group == region->num_regs || group > pattern->groups)
		group = 0;
	return (struct span){ text.data + region->beg[group],
			      (size_t)(region->end[group] - region->beg[group]) };
}

/* The first place at or after `from` that is not inside a character. */
static size_t character_start(struct span text, size_t from)
{
	while (from < text.len && ((uint8_t)text.data[from] & 0xc0) == 0x80)
		from++;
	return from;
}

int pattern_last(struct span *out, struct pattern *pattern, struct span text, struct error *err)
{
	int found = 0, got = 0;
	size_t from = 0;

	while (from <= text.len && (got = search(pattern, text, from, err)) > 0) {
		bool empty = pattern->region->beg[0] == pattern->region->end[0];

		/* Skip an empty match after a real one: `(\d*)` also matches just after the
		 * digits. */
		if (!empty || !found)
			*out = captured(pattern, text);
		found = 1;
		from = character_start(text, (size_t)pattern->region->end[0] + empty);
	}
	return got < 0 ? -1 : found;
}

int pattern_next(struct pattern_scan *scan, struct pattern *pattern, struct error *err)
{
	struct span text = scan->text.data ? scan->text : span_of("");
	size_t from = scan->end;
	int got = 0;

	if (scan->has_matched && scan->start == scan->end) {
		got = search_with(pattern, text, from, ONIG_OPTION_FIND_NOT_EMPTY, err);
		from = character_start(text, from + 1);
	}
	if (got == 0 && from <= text.len)
		got = search(pattern, text, from, err);
	if (got > 0)
		*scan = (struct pattern_scan){ text, (size_t)pattern->region->beg[0],
					       (size_t)pattern->region->end[0], true };
	return got;
}

int pattern_group_count(const struct pattern *pattern)
{
	int all = onig_number_of_captures(pattern->regex);

	return all < pattern->groups ? all : pattern->groups;
}

struct span pattern_group(const struct pattern_scan *scan, const struct pattern *pattern, int group)
{
	int start = pattern->region->beg[group], end = pattern->region->end[group];

	if (start == ONIG_REGION_NOTPOS || end < start)
		return (struct span){ scan->text.data, 0 };
	return (struct span){ scan->text.data + start, (size_t)(end - start) };
}

static void pattern_free(struct pattern *pattern)
{
	if (!pattern)
		return;
	onig_region_free(pattern->region, 1);
	onig_free(pattern->regex);
	buf_release(&pattern->source);
	free(pattern);
}

static bool is_from(const struct pattern *pattern, struct span source)
{
	return span_equal(span_of_buf(&pattern->source), source);
}

int pattern_cached(struct pattern **out, struct pattern_cache *cache, struct span source,
		   struct error *err)
{
	struct pattern **recent = cache->recent;
	size_t at = 0;

	while (at + 1 < ARRAY_SIZE(cache->recent) && recent[at] && !is_from(recent[at], source))
		at++;
	if (!recent[at] || !is_from(recent[at], source)) {
		if (compile(out, source, cache->untranslated, err) < 0)
			return -1;
		pattern_free(recent[at]);
		recent[at] = *out;
	}
	*out = recent[at];
	for (; at > 0; at--)
		recent[at] = recent[at - 1];
	recent[0] = *out;
	return 0;
}

void pattern_cache_release(struct pattern_cache *cache)
{
	for (size_t i = 0; i < ARRAY_SIZE(cache->recent); i++)
		pattern_free(cache->recent[i]);
	*cache = (struct pattern_cache){ .recent = { NULL } };
}
