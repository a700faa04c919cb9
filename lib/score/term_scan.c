#include "score/term_scan.h"

#include <ctype.h>
#include <math.h>
#include <string.h>
#include <strings.h>

#include "score/characters.h"

#define MOST_SPACES 8

static bool drop_ending(struct span *text, const char *ending)
{
	size_t len = strlen(ending);
	bool found =
		text->len >= len && strncasecmp(text->data + text->len - len, ending, len) == 0;

	text->len -= found ? len : 0;
	return found;
}

static bool drop_any(struct span *text, const char *const *endings)
{
	for (; *endings; endings++) {
		if (drop_ending(text, *endings))
			return true;
	}
	return false;
}

/* Returns whether there were any. */
static bool drop_spaces(struct span *text)
{
	static const char *const spaces[] = { "\\,", "\\;", "\\!", "\\ ", " ", NULL };
	int count = 0;

	while (count < MOST_SPACES && drop_any(text, spaces))
		count++;
	return count > 0;
}

static int last_byte(struct span text, size_t back)
{
	return text.len > back ? (uint8_t)text.data[text.len - 1 - back] : '\n';
}

static bool is_among(int byte, const char *among)
{
	return byte && strchr(among, byte);
}

static void drop_currency(struct span *before)
{
	static const char *const signs[] = { "\\$", "R$", "US$", "$",	"€", "£",
					     "¥",   "₹",  "₩",	 "₽", NULL };

	drop_any(before, signs);
}

static bool ends_in_variable(struct span text)
{
	return is_among(last_byte(text, 0), "xyzn") && !isalpha(last_byte(text, 1)) &&
	       last_byte(text, 1) < 0x80 && last_byte(text, 1) != '\\';
}

/* Takes a minus sign off the end of what comes before a number. In 3-7 there is none. */
static bool drop_sign(struct span *before)
{
	static const char *const words[] = { "negative ", "负", "負", "マイナス", "零下", NULL };
	static const char *const dashes[] = { "-", "–", NULL };
	struct span rest = *before;

	drop_currency(&rest);
	if (drop_any(&rest, words)) {
		if (isalpha(last_byte(rest, 0)) || last_byte(rest, 0) == '-')
			return false;
	} else {
		bool spaced = drop_spaces(&rest);

		if (!drop_any(&rest, dashes))
			return false;

		struct span lead = rest;

		drop_spaces(&lead);
		/* With a space after it, a dash is more often a bullet or a pause. */
		if (spaced ? !is_among(last_byte(lead, 0), "={") && !drop_ending(&lead, "\\(")
			   : isalnum(last_byte(rest, 0)) || is_among(last_byte(rest, 0), ")]%-") ||
				     (span_starts(span_after(*before, rest.len), "–") &&
				      last_byte(rest, 0) >= 0x80))
			return false;
	}
	*before = rest;
	return true;
}

static bool follows_term(const struct term_scan *scan, struct span before)
{
	return scan->count &&
	       before.data + before.len <= scan->term.text.data + scan->term.text.len;
}

/* Takes off the end of `before` an operator that makes the number after it part of an expression.
 */
static bool drop_operator(const struct term_scan *scan, struct span *before)
{
	static const char *const always[] = { "\\times", "\\div", "\\pm", "\\mp", "+/-", NULL };
	struct span rest = *before;

	drop_currency(&rest);

	bool space_after = drop_spaces(&rest);
	int sign = last_byte(rest, 0);

	if (drop_any(&rest, always))
		sign = 0;
	else if (is_among(sign, "+-*/x"))
		rest.len--;
	else if (!drop_ending(&rest, "\\cdot"))
		return false;

	bool space_before = drop_spaces(&rest), after_term = follows_term(scan, rest);
	bool joined = !sign || after_term || ends_in_variable(rest);

	if (sign == '-')
		/* Between two numerals it may be a range or a pause, as in "Day 3 - 7 apples". */
		joined = after_term ? !scan->term.plain : joined;
	else if (sign == 'x')
		joined = after_term && space_before == space_after;
	else if (sign == '*' && space_before != space_after)
		joined = false;
	else
		joined = joined || is_among(last_byte(rest, 0), ")}");
	if (joined)
		*before = rest;
	return joined;
}

static void add_term(struct term_scan *scan, struct term *term)
{
	struct span before = { scan->text.data, (size_t)(term->text.data - scan->text.data) };
	struct span operand = before;
	bool joined = drop_operator(scan, &operand);

	if (!joined && drop_sign(&before)) {
		term->value.negative = !term->value.negative;
		operand = before;
		joined = drop_operator(scan, &operand);
	}

	const char *start = before.data + before.len;

	/* The bottom of a fraction that was cut off. */
	if (drop_ending(&before, "}{") &&
	    follows_term(scan, (struct span){ before.data, before.len + 1 }))
		term->value.kind = VALUE_UNKNOWN;
	if (joined) {
		term->value.kind = VALUE_UNKNOWN;
		term->plain = false;
		start = operand.data + operand.len - ends_in_variable(operand);
		if (follows_term(scan,
				 (struct span){ operand.data, (size_t)(start - operand.data) })) {
			start = scan->term.text.data;
			scan->count--;
		}
	}
	scan->term = *term;
	scan->term.text = span_trim((struct span){ start, (size_t)(scan->rest.data - start) });
	scan->count++;
}

/* What is raised by the ^ that ends the text, if that is a variable or a bracket and not a unit. */
static bool is_unknown_power(struct span before)
{
	int last = last_byte(before, 0), earlier = last_byte(before, 1);

	if (drop_ending(&before, "\\right)") || drop_ending(&before, "\\right]"))
		return true;
	if (last == ')' || last == '}')
		return !isalpha(earlier) ||
		       (last == ')' && !isalpha(last_byte(before, 2)) && !is_among(earlier, "ms"));
	return is_among(last, "abceijknpqrtxyz") && !isalpha(earlier) && earlier < 0x80;
}

/* Takes a script, which is never a number by itself. Returns whether it makes a term, as in x^2. */
static bool take_script(struct term *out, struct term_scan *scan)
{
	struct span before = { scan->text.data, scan->text.len - scan->rest.len };
	bool raised = *scan->rest.data == '^';

	/* An underscore that follows nothing is Markdown's. */
	if ((!raised && !isalnum(last_byte(before, 0)) && !is_among(last_byte(before, 0), "})")) ||
	    !term_skip_script(&scan->rest)) {
		scan->rest = span_after(scan->rest, 1);
		return false;
	}
	if (!raised || !is_unknown_power(before))
		return false;
	before.len--;
	/* Its coefficient, or the term in its brackets, is a part of it. */
	if (follows_term(scan, before)) {
		before.len = (size_t)(scan->term.text.data - before.data);
		scan->count--;
	}
	out->text = span_after(scan->text, before.len);
	out->text.len -= scan->rest.len;
	out->plain = false;
	value_set(&out->value, NAN);
	return true;
}

/* Takes a word or a command, with the 2 or 3 of a unit such as cm2; or else one byte. */
static void skip_word(struct span *rest)
{
	static const char *const units[] = { "m", "cm", "mm", "dm", "km", "ft" };
	size_t len = 1;

	while ((isalpha((uint8_t)*rest->data) || *rest->data == '\\') && len < rest->len &&
	       isalpha((uint8_t)rest->data[len]))
		len++;

	struct span word = { rest->data, len };

	*rest = span_after(*rest, len);
	if (!span_starts(*rest, "2") && !span_starts(*rest, "3"))
		return;
	for (size_t i = 0; i < ARRAY_SIZE(units); i++) {
		if (span_equal(word, span_of(units[i])) &&
		    !isdigit(character_first(span_after(*rest, 1)))) {
			*rest = span_after(*rest, 1);
			return;
		}
	}
}

/* Pi by itself is more often a remark, as in "78.5, using π", unless something equals it. */
static bool is_remark(const struct term_scan *scan, const struct term *term)
{
	struct span before = { scan->text.data, (size_t)(term->text.data - scan->text.data) };
	struct span word = term->text;

	if (span_take(&word, "pi") && !word.len)
		return true;
	if (!span_equal(term->text, span_of("\\pi")) || !scan->count)
		return false;
	drop_spaces(&before);
	return !is_among(last_byte(before, 0), "=+-");
}

bool term_scan_next(struct term_scan *scan)
{
	struct term term;

	while (scan->rest.len) {
		int first = (uint8_t)*scan->rest.data;
		bool found = false;

		if (first == '^' || first == '_')
			found = take_script(&term, scan);
		else if ((isalnum(first) || first == '\\' || first == '.') &&
			 term_take(&term, scan->text, &scan->rest))
			found = !is_remark(scan, &term);
		else if (first != '\\' || !term_skip_units(&scan->rest))
			skip_word(&scan->rest);
		if (found) {
			add_term(scan, &term);
			return true;
		}
	}
	return false;
}
