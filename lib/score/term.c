#include "score/term.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "score/characters.h"
#include "score/numeral.h"
#include "score/scan.h"
#include "score/words.h"

/* These bound how often a byte is read, so that the cost of a reply is linear in its length. */
#define LONGEST_ARGUMENT 256
#define MOST_SPACES 8
#define MOST_DEPTH 8

enum {
	FRACTION = 1,
	ROOT = 2,
	PI = 4,
	FUNCTION = 8,
	TIMES = 16,
	PARTS_OF = 32,
};

/* The kind of a fraction in words holds its value. */
#define TWELFTHS(count) ((count) << 6U)

static const struct word_list lists[] = {
	{ FRACTION, "\\frac|\\dfrac|\\tfrac|\\cfrac|\\nicefrac|\\sfrac" },
	{ ROOT, "\\sqrt|sqrt" },
	{ PI, "\\pi|pi" },
	{ FUNCTION,
	  "\\binom|\\dbinom|\\tbinom|\\log|\\ln|\\lg|\\exp|\\sin|\\cos|\\tan|\\cot|\\sec|\\csc|"
	  "\\arcsin|\\arccos|\\arctan|log|ln|exp|sin|cos|tan|cbrt" },
	{ TIMES, "\\times|\\cdot|x|*" },
	{ TWELFTHS(6),
	  " and a half| and one half| and one-half| et demi~| y medi~| e mezz~| e mei~| с "
	  "половиной" },
	{ TWELFTHS(3), " and a quarter| and one quarter| and one-quarter" },
	{ TWELFTHS(9), " and three quarters| and three-quarters" },
	{ TWELFTHS(4), " and a third| and one third| and one-third" },
	{ TWELFTHS(8), " and two thirds| and two-thirds" },
	{ PARTS_OF, "分之|分の|분의 |분의" },
	{ 0 },
};
static struct vocabulary vocabulary = { .lists = lists };

/* Where a term is being read. */
struct cursor {
	struct span text, rest;
	int depth;
};

static bool take_product(struct value *out, struct cursor *at, bool *plain);

/* Unlike a word, a command may have a digit right after it, as in \frac12. */
static unsigned take_name(struct span *rest, unsigned kinds)
{
	struct span name = { rest->data, span_starts(*rest, "\\") };

	while (name.len < rest->len && name.len < 12 && isalpha((uint8_t)rest->data[name.len]))
		name.len++;
	if (!name.len && span_starts(*rest, "*"))
		name.len = 1;

	size_t len = name.len;
	int32_t next = character_first(span_after(*rest, len));

	/* The "pi" of "pièces" is no name. */
	if (next >= 0x80 && character_continues_word(next))
		return 0;

	unsigned kind = len ? words_take(&name, &vocabulary, kinds) : 0;

	*rest = span_after(*rest, kind ? len : 0);
	return kind;
}

/* Takes the command, unless a longer one starts the text. */
static bool latex_take_command(struct span *rest, const char *name)
{
	if (!span_starts(*rest, name) || isalpha(first_byte(span_after(*rest, strlen(name)))))
		return false;
	*rest = span_after(*rest, strlen(name));
	return true;
}

void latex_skip_spaces(struct span *rest)
{
	for (int i = 0; i < MOST_SPACES && rest->len; i++) {
		if (*rest->data == ' ' || *rest->data == '~')
			*rest = span_after(*rest, 1);
		else if (*rest->data == '\\' && rest->len > 1 && rest->data[1] &&
			 strchr(" ,;:!", rest->data[1]))
			*rest = span_after(*rest, 2);
		else
			break;
	}
}

static bool take_bracketed(struct span *inside, struct span *rest, const char *pair, size_t most)
{
	size_t depth = 0;

	if (first_byte(*rest) != pair[0])
		return false;
	for (size_t i = 0; i < rest->len && i < most; i++) {
		if (rest->data[i] == '\\' && pair[0] == '{') {
			i++;
		} else if (rest->data[i] == pair[0]) {
			depth++;
		} else if (rest->data[i] == pair[1] && !--depth) {
			*inside = (struct span){ rest->data + 1, i - 1 };
			*rest = span_after(*rest, i + 1);
			return true;
		}
	}
	return false;
}

bool latex_take_group(struct span *inside, struct span *rest, size_t most)
{
	return take_bracketed(inside, rest, "{}", most);
}

/* Takes a command's argument: a group, another command, a letter, or one digit or a whole number.
 */
static bool take_argument(struct span *out, struct span *text, bool one_digit)
{
	struct span rest = *text;
	size_t len = span_starts(rest, "-") || span_starts(rest, "+");

	if (take_bracketed(out, text, "{}", LONGEST_ARGUMENT) ||
	    take_bracketed(out, text, "()", LONGEST_ARGUMENT))
		return true;
	if (isdigit(first_byte(span_after(rest, len)))) {
		for (len++; !one_digit && len < rest.len; len++) {
			if (!isdigit(first_byte(span_after(rest, len + (rest.data[len] == '.')))))
				break;
		}
	} else if (span_starts(rest, "\\") && isalpha(first_byte(span_after(rest, 1)))) {
		for (len = 1; isalpha(first_byte(span_after(rest, len)));)
			len++;
	} else if (!len && isalpha(first_byte(rest))) {
		len = 1;
	} else {
		return false;
	}
	*out = (struct span){ rest.data, len };
	*text = span_after(rest, len);
	return true;
}

/* Unknown unless the text is one term. */
static void evaluate(struct value *out, struct span text, int depth)
{
	struct cursor at = { text, text, depth + 1 };
	bool plain;

	latex_skip_spaces(&at.rest);

	bool negative = !span_take(&at.rest, "+") && span_take(&at.rest, "-");

	latex_skip_spaces(&at.rest);
	span_take(&at.rest, "\\$");

	bool found = depth < MOST_DEPTH && take_product(out, &at, &plain);

	latex_skip_spaces(&at.rest);
	if (!found || at.rest.len)
		value_set(out, NAN);
	out->negative ^= negative;
}

static long double take_number_argument(struct cursor *at, bool one_digit)
{
	struct span argument, rest = at->rest;
	struct value value;

	latex_skip_spaces(&rest);
	if (!take_argument(&argument, &rest, one_digit))
		return NAN;
	at->rest = rest;
	evaluate(&value, argument, at->depth);
	return value_approximate(&value);
}

bool term_skip_script(struct span *rest)
{
	struct span after = *rest, argument;

	if ((!span_take(&after, "^") && !span_take(&after, "_")) ||
	    !take_argument(&argument, &after, false))
		return false;
	*rest = after;
	return true;
}

static bool has_number(struct span text)
{
	while (text.len) {
		if (isdigit((uint8_t)*text.data) || span_starts(text, "\\pi"))
			return true;
		if (!term_skip_script(&text))
			text = span_after(text, 1);
	}
	return false;
}

bool term_skip_units(struct span *rest)
{
	struct span after = *rest, top, bottom;

	if (!take_name(&after, FRACTION) || !latex_take_group(&top, &after, LONGEST_ARGUMENT) ||
	    !latex_take_group(&bottom, &after, LONGEST_ARGUMENT) || has_number(top) ||
	    has_number(bottom))
		return false;
	*rest = after;
	return true;
}

static long double take_root(struct cursor *at)
{
	struct span index;
	struct value degree;
	long double times = 2;

	if (take_bracketed(&index, &at->rest, "[]", LONGEST_ARGUMENT)) {
		evaluate(&degree, index, at->depth);
		times = value_approximate(&degree);
	}

	long double radicand = take_number_argument(at, false);

	return times == 2     ? sqrtl(radicand)
	       : times == 3   ? cbrtl(radicand)
	       : isnan(times) ? NAN
			      : powl(radicand, 1 / times);
}

static void skip_arguments(struct cursor *at)
{
	struct span argument;

	while (term_skip_script(&at->rest))
		continue;
	take_number_argument(at, false);
	latex_take_group(&argument, &at->rest, LONGEST_ARGUMENT);
}

/* Takes a fraction, a root, pi or a function's value, if it is of those kinds. Returns its kind. */
static unsigned take_formula(struct value *out, struct cursor *at, unsigned kinds)
{
	struct span rest = at->rest;
	bool is_command = span_starts(rest, "\\");
	unsigned kind = term_skip_units(&(struct span){ rest.data, rest.len })
				? 0
				: take_name(&rest, kinds);

	/* Without a backslash, "log" and "sin" are words unless a bracket follows. */
	if (!kind || (!is_command && kind != PI && !span_starts(rest, "(") &&
		      !span_starts(rest, "_") && !(kind == ROOT && span_starts(rest, "{"))))
		return 0;
	at->rest = rest;
	if (kind == FRACTION) {
		long double top = take_number_argument(at, true);

		value_set(out, top / take_number_argument(at, true));
	} else if (kind == FUNCTION) {
		skip_arguments(at);
		value_set(out, NAN);
	} else {
		value_set(out, kind == PI ? acosl(-1) : take_root(at));
	}
	return kind;
}

/* Takes the exponent or the subscript of the value, if it has one. */
static void take_scripts(struct value *value, struct cursor *at)
{
	static const char *const no_powers[] = { "\\circ",  "\\text", "\\mathrm", "\\rm",
						 "\\prime", "th",     "st",	  "nd",
						 "rd",	    "o",      "°" };
	struct span rest = at->rest, power;
	struct value times;

	if (span_starts(rest, " ^"))
		rest = span_after(rest, 1);
	if (span_starts(rest, "_") &&
	    isalnum(first_byte(span_after(rest, 1 + span_starts(rest, "_{"))))) {
		value->kind = term_skip_script(&at->rest) ? VALUE_UNKNOWN : value->kind;
		return;
	}
	if (span_take(&rest, "^"))
		span_take(&rest, " ");
	else if (!span_take(&rest, "**") || !isdigit(first_byte(rest)))
		return;
	for (size_t i = 0; i < ARRAY_SIZE(no_powers); i++) {
		if (span_starts(span_after(rest, span_starts(rest, "{")), no_powers[i]))
			return;
	}
	if (!take_argument(&power, &rest, false))
		return;
	evaluate(&times, power, at->depth);
	value_raise(value, &times);
	for (at->rest = rest; term_skip_script(&at->rest);)
		value->kind = VALUE_UNKNOWN;
}

enum factor {
	FACTOR_NONE,
	FACTOR_WHOLE,	/* digits alone */
	FACTOR_DECIMAL, /* any other numeral alone */
	FACTOR_OTHER,
};

static enum factor take_factor(struct value *out, struct cursor *at)
{
	enum factor kind = FACTOR_OTHER;

	if (numeral_starts(at->text, at->rest))
		kind = numeral_take(out, at->text, &at->rest) ? FACTOR_WHOLE : FACTOR_DECIMAL;
	else if (!take_formula(out, at, FRACTION | ROOT | PI | FUNCTION))
		return FACTOR_NONE;

	size_t left = at->rest.len;

	take_scripts(out, at);
	return at->rest.len == left ? kind : FACTOR_OTHER;
}

/* Takes a fraction in words, such as " and a half". Returns its value, or 0 if there is none. */
static long double take_spelt_fraction(struct span *rest)
{
	unsigned kind = words_take(rest, &vocabulary, TWELFTHS(15));

	return (long double)kind / TWELFTHS(1) / 12;
}

/* Takes 1/2 or \frac{1}{2}. Returns its value, 0 if there is no fraction below 1, or NAN for one
 * that may be a factor, as in 2\frac{\pi}{4}. */
static long double take_proper_fraction(struct cursor *at)
{
	const char *start = at->rest.data;
	struct value top, bottom;
	long double part;

	if (take_formula(&top, at, FRACTION)) {
		struct span written = { start, (size_t)(at->rest.data - start) };
		bool simple =
			!memchr(start, '^', written.len) && !memchr(start, '.', written.len) &&
			!span_find(written, span_of("\\p")) && !span_find(written, span_of("\\sq"));

		part = value_approximate(&top);
		return simple && part > 0 && part < 1 ? part : NAN;
	}
	if (!isdigit(first_byte(at->rest)) || !numeral_take(&top, at->text, &at->rest) ||
	    !span_take(&at->rest, "/") || !isdigit(first_byte(at->rest)) ||
	    !numeral_take(&bottom, at->text, &at->rest))
		return 0;
	part = value_approximate(&top) / value_approximate(&bottom);
	return part < 1 ? part : 0;
}

/* Whether an inch mark or a word comes next. */
static bool starts_unit(struct span text)
{
	return span_starts(text, "\"") ||
	       ((span_take(&text, " ") || span_take(&text, "-")) && isalpha(first_byte(text)) &&
		isalpha(first_byte(span_after(text, 1))));
}

/* Takes the fraction of a mixed number, after its whole part. */
static void take_mixed(struct value *value, struct cursor *at)
{
	struct cursor next = *at;
	long double part = take_spelt_fraction(&next.rest);

	if (part == 0) {
		bool hyphen = span_take(&next.rest, "-");

		if (!hyphen && !span_take(&next.rest, " and "))
			span_take(&next.rest, " & ");
		if (!hyphen)
			latex_skip_spaces(&next.rest);
		part = take_proper_fraction(&next);
		/* Without a unit, 1-1/2 may be a difference. */
		if (part == 0 || (hyphen && !starts_unit(next.rest)))
			return;
	}
	value_set(value, value_approximate(value) + part);
	*at = next;
}

/* Takes "× 10^5", or a root or pi that stands beside the value, and multiplies by it. */
static bool take_multiplier(struct value *value, struct cursor *at)
{
	struct cursor next = *at;
	struct value factor;

	latex_skip_spaces(&next.rest);

	bool times = take_name(&next.rest, TIMES);

	latex_skip_spaces(&next.rest);
	if (times && (span_starts(next.rest, "10^") || span_starts(next.rest, "10**") ||
		      span_starts(next.rest, "10 ^")))
		take_factor(&factor, &next);
	else if (take_formula(&factor, &next, ROOT | PI | FUNCTION))
		take_scripts(&factor, &next);
	else
		return false;
	value_multiply(value, &factor);
	*at = next;
	return true;
}

/* Takes "/4", or the "分之3" of Chinese, in which the divisor comes first. */
static bool take_divisor(struct value *value, struct cursor *at)
{
	struct cursor next = *at;
	struct value other;
	bool reversed = words_take(&next.rest, &vocabulary, PARTS_OF);

	latex_skip_spaces(&next.rest);
	if (!reversed && !span_take(&next.rest, "/") && !latex_take_command(&next.rest, "\\over"))
		return false;
	latex_skip_spaces(&next.rest);

	bool negative = span_take(&next.rest, "-");

	if (!take_factor(&other, &next))
		return false;
	other.negative ^= negative;
	value_set(value, reversed ? value_approximate(&other) / value_approximate(value)
				  : value_approximate(value) / value_approximate(&other));
	*at = next;
	return true;
}

/* Takes what leaves a value none: the rest of 3:30 or of 1/2/2024, or the i of 3i. */
static bool take_other_part(struct cursor *at)
{
	struct span rest = at->rest;
	struct value ignored;

	if (span_starts(rest, "i") &&
	    !character_continues_word(character_first(span_after(rest, 1)))) {
		at->rest = span_after(rest, 1);
		return true;
	}
	if (!span_take(&rest, ":") && !span_take(&rest, "/"))
		rest = at->rest;
	if (!isdigit(first_byte(rest)))
		return false;
	numeral_take(&ignored, at->text, &rest);
	at->rest = rest;
	return true;
}

static bool take_product(struct value *out, struct cursor *at, bool *plain)
{
	enum factor first = take_factor(out, at);
	size_t left = at->rest.len;

	if (!first)
		return false;
	if (first == FACTOR_WHOLE)
		take_mixed(out, at);
	while (take_multiplier(out, at))
		continue;
	if (take_divisor(out, at)) {
		while (take_multiplier(out, at))
			continue;
	}
	numeral_take_scales(out, at->text, &at->rest);
	if (span_starts(at->rest, ":00") && !isdigit(first_byte(span_after(at->rest, 3))))
		at->rest = span_after(at->rest, 3);
	while (take_other_part(at))
		out->kind = VALUE_UNKNOWN;
	*plain = first != FACTOR_OTHER && at->rest.len == left;
	return true;
}

bool term_take(struct term *out, struct span text, struct span *rest)
{
	struct cursor at = { text, *rest, 0 };

	if (!take_product(&out->value, &at, &out->plain))
		return false;
	out->text = (struct span){ rest->data, rest->len - at.rest.len };
	*rest = at.rest;
	return true;
}
