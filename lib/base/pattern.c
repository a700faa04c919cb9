#include "base/pattern.h"

#include <ctype.h>
#include <limits.h>
#include <oniguruma.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"

#define LONGEST_NAME 128
/* Ends a # comment if there is one, and matches nothing either way. */
#define END_COMMENT "(?#\n(?#)"

/* Counted in backtracking steps, not seconds, so that the verdict is the same on every machine. */
#define MAX_BACKTRACKS 200000000UL
/* After this many searches in a row hit MAX_BACKTRACKS, the rest fail at once, to save hours. */
#define MOST_RUNAWAYS 5

struct translation {
	struct buf *out;
	struct span rest;
	jv numbers; /* of the named groups */
	int groups; /* in the whole source */
	int opened; /* so far */
	int shift;  /* added to each group's number in the copy that calls go to */
	bool in_class, extended, calls;
};

static void copy(struct translation *self, size_t len)
{
	len = len < self->rest.len ? len : self->rest.len;
	buf_add(self->out, self->rest.data, len);
	self->rest = span_after(self->rest, len);
}

/* How much of the text there is up to and with `end`; all of it if that never comes. */
static size_t length_through(struct span text, const char *end)
{
	const char *found = span_find(text, span_of(end));

	return found ? (size_t)(found - text.data) + strlen(end) : text.len;
}

/* Takes `open`, a name or a number with or without a sign, and `close`. */
static bool take_name(struct span *name, struct span *text, const char *open, const char *close)
{
	struct span rest = *text;

	if (!span_skip(&rest, open))
		return false;

	size_t sign = span_starts(rest, "-") || span_starts(rest, "+"), len = sign;

	while (len < rest.len && len < LONGEST_NAME &&
	       (isdigit((uint8_t)rest.data[len]) ||
		(*close && (isalpha((uint8_t)rest.data[len]) || rest.data[len] == '_' ||
			    (uint8_t)rest.data[len] >= 0x80))))
		len++;
	*name = (struct span){ rest.data, len };
	rest = span_after(rest, len);
	if (len == sign || !span_skip(&rest, close))
		return false;
	*text = rest;
	return true;
}

/* The group that a number stands for, which a sign makes relative; -1 for a name. */
static int numbered_group(const struct translation *self, struct span name)
{
	bool back = span_skip(&name, "-"), ahead = !back && span_skip(&name, "+");
	int64_t number;

	if (name.len > 5 || !text_to_count(&number, name))
		return -1;
	return (int)(back ? self->opened + 1 - number : ahead ? self->opened + number : number);
}

/* Adds a call (\g) or a back-reference (\k). One to no group is left for Oniguruma to refuse. */
static void refer(struct translation *self, char kind, struct span name)
{
	jv key = json_from_span(name);
	double named = json_number(json_get_by(self->numbers, key));
	int group = named > 0 ? (int)named : numbered_group(self, name);

	jv_free(key);
	self->calls = self->calls || kind == 'g';
	if (group < 1 || group > self->groups)
		buf_format(self->out, "\\%c<%.*s>", kind, (int)name.len, name.data);
	else
		buf_format(self->out, "\\%c<%d>", kind,
			   group + (kind == 'g' ? self->groups : self->shift));
}

static bool translate_reference(struct translation *self)
{
	static const struct {
		const char *open, *close;
		char kind;
	} forms[] = { { "(?&", ")", 'g' },  { "(?P>", ")", 'g' }, { "(?P=", ")", 'k' },
		      { "\\g{", "}", 'k' }, { "\\k{", "}", 'k' }, { "\\g", "", 'k' } };
	struct span name, rest = self->rest;

	for (size_t i = 0; i < ARRAY_SIZE(forms); i++) {
		if (take_name(&name, &self->rest, forms[i].open, forms[i].close)) {
			refer(self, forms[i].kind, name);
			return true;
		}
	}

	bool call = take_name(&name, &rest, "(?", ")");

	/* Back-references that Oniguruma knows change only in the copy. */
	if (call ? numbered_group(self, name) < 0
		 : !self->shift || span_starts(rest, "\\0") ||
			    !(take_name(&name, &rest, "\\k<", ">") ||
			      take_name(&name, &rest, "\\", "")))
		return false;
	refer(self, call ? 'g' : 'k', name);
	self->rest = rest;
	return true;
}

static void translate_escape(struct translation *self)
{
	struct span rest = self->rest, code;
	int letter = rest.len > 1 ? rest.data[1] : 0, next = rest.len > 2 ? rest.data[2] : 0;

	if (span_skip(&rest, "\\h")) {
		buf_add_text(self->out, "\\p{Blank}");
	} else if (span_skip(&rest, "\\H")) {
		buf_add_text(self->out, "\\P{Blank}");
	} else if (!self->in_class && span_skip(&rest, "\\V")) {
		buf_add_text(self->out, "[^\\n-\\r\\x{85}\\x{2028}\\x{2029}]");
	} else if (take_name(&code, &rest, "\\N{U+", "}")) {
		buf_format(self->out, "\\x{%.*s}", (int)code.len, code.data);
	} else if ((letter == 'p' || letter == 'P') && next && strchr("CLMNPSZ", next)) {
		buf_format(self->out, "\\%c{%c}", letter, next);
		rest = span_after(rest, 3);
	} else {
		copy(self, letter == 'Q' ? length_through(rest, "\\E") : 2);
		return;
	}
	self->rest = rest;
}

static void translate_group(struct translation *self)
{
	struct span name;

	if (take_name(&name, &self->rest, "(?P<", ">") ||
	    take_name(&name, &self->rest, "(?<", ">") ||
	    take_name(&name, &self->rest, "(?'", "'")) {
		self->opened++;
		if (self->shift) {
			buf_add_char(self->out, '(');
			return;
		}
		self->numbers =
			jv_object_set(self->numbers, json_from_span(name), jv_number(self->opened));
		buf_format(self->out, "(?<%.*s>", (int)name.len, name.data);
	} else if (span_skip(&self->rest, "(?(DEFINE)")) {
		buf_add_text(self->out, "(?:|(?!)");
	} else if (span_starts(self->rest, "(?#") || span_starts(self->rest, "(?(")) {
		copy(self, length_through(self->rest, ")"));
	} else if (span_starts(self->rest, "(?")) {
		for (copy(self, 2); self->rest.len && islower((uint8_t)*self->rest.data);
		     copy(self, 1))
			self->extended = self->extended || *self->rest.data == 'x';
	} else {
		self->opened += !span_starts(self->rest, "(*");
		copy(self, 1);
	}
}

static void translate_next(struct translation *self)
{
	char first = *self->rest.data;

	if (!self->in_class && translate_reference(self))
		return;
	if (first == '\\') {
		translate_escape(self);
	} else if (self->in_class) {
		self->in_class = first != ']';
		copy(self, span_starts(self->rest, "[:") ? length_through(self->rest, "]") : 1);
	} else if (first == '[') {
		self->in_class = true;
		copy(self, span_starts(self->rest, "[^") ? 2 : 1);
		copy(self, span_starts(self->rest, "]"));
	} else if (first == '(') {
		translate_group(self);
	} else if (first == '#' && self->extended) {
		copy(self, length_through(self->rest, "\n"));
	} else {
		copy(self, 1);
	}
}

static void translate(struct translation *self, struct span source)
{
	self->rest = source;
	self->opened = 0;
	self->in_class = self->extended = false;
	while (self->rest.len)
		translate_next(self);
}

/*
 * Appends the regular expression with those of Perl's forms that Oniguruma refuses or misreads,
 * such as (?1), (?P<name>...) and \h, in Oniguruma's own spelling. Returns how many groups the
 * source has; the result may have more after those.
 */
static int pattern_from_perl(struct buf *out, struct span source)
{
	struct translation self = { .out = out, .numbers = jv_object() };
	size_t start = out->len;

	/* The first pass only finds the groups, as a call may come before its group. */
	translate(&self, source);
	self.groups = self.opened;
	buf_truncate(out, start);
	translate(&self, source);
	/* In Perl a call leaves what its group captured alone, and in Oniguruma it does not. So
	 * calls go to a copy of the pattern, which is never matched by itself. */
	if (self.calls && self.groups) {
		self.shift = self.groups;
		buf_add_text(out, END_COMMENT "(?:");
		translate(&self, source);
		buf_add_text(out, END_COMMENT "){0}");
	}
	jv_free(self.numbers);
	return self.groups;
}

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

static int search(struct pattern *pattern, struct span text, size_t from, struct error *err)
{
	const OnigUChar *start = (const OnigUChar *)text.data, *end = start + text.len;
	int code = ONIGERR_RETRY_LIMIT_IN_SEARCH_OVER;

	if (pattern->runaways < MOST_RUNAWAYS) {
		code = onig_search(pattern->regex, start, end, start + from, end, pattern->region,
				   ONIG_OPTION_NONE);
		pattern->runaways = code < ONIG_MISMATCH ? pattern->runaways + 1 : 0;
	}
	if (code >= 0 || code == ONIG_MISMATCH)
		return code >= 0;
	error_format(err, "the regular expression '%.200s' ran away and was stopped",
		     buf_text(&pattern->source));
	return error_hint(err, "avoid a repeat inside a repeat, such as (a+)+");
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
		from = (size_t)pattern->region->end[0] + empty;
		while (from < text.len && ((uint8_t)text.data[from] & 0xc0) == 0x80)
			from++;
	}
	return got < 0 ? -1 : found;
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
