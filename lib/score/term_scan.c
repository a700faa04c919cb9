#include "score/term_scan.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "score/characters.h"
#include "score/scan.h"
#include "score/words.h"

/* These bound how often a byte is read, so that the cost of a reply is linear in its length. */
#define MOST_SPACES 8
#define LONGEST_FORMULA 256
#define LONGEST_CITATION 32

enum {
	CURRENCY = 1,
	BEFORE_NUMBER = 2, /* a word that digits may follow with no space */
};

static const struct word_list lists[] = {
	{ CURRENCY, "€|£|dollars|euros|pounds" },
	{ CURRENCY | BEFORE_NUMBER, "usd|eur|gbp|jpy|cny|rmb|inr|chf|cad|aud|rs|rp|rm|php|ksh" },
	{ BEFORE_NUMBER, "answer|is" },
	{ 0 },
};
static struct vocabulary vocabulary = { .lists = lists };

static const char *const minus[] = { "minus ", "минус ", NULL };

/* Returns whether there were any. */
static bool drop_spaces(struct span *text)
{
	static const char *const spaces[] = { "\\,", "\\;", "\\!", "\\ ", " ", NULL };
	int count = 0;

	while (count < MOST_SPACES && drop_any(text, spaces))
		count++;
	return count > 0;
}

static bool drop_currency(struct span *before)
{
	static const char *const signs[] = { "\\$", "R$", "US$", "$",	"€", "£",
					     "¥",   "₹",  "₩",	 "₽", NULL };

	return drop_any(before, signs);
}

/* Whether the text is empty or ends as "It is" and "Answer:" do, so that a value comes next. */
static bool announces_value(struct span text)
{
	static const char *const markup[] = { " ", "*", "$", "\\(", "(", "{", "\"", "`", NULL };
	static const char *const verbs[] = { "is",     "it's",	   "are",   "was",    "be",
					     "equals", "get",	   "gives", "answer", "\\boxed",
					     "\\text", "\\approx", NULL };

	for (int i = 0; i < MOST_SPACES && drop_any(&text, markup); i++)
		continue;
	return byte_among(last_byte(text, 0), "\n=:#>") || drop_word(&text, verbs);
}

/* Takes the word "minus" off the end of the text if it is a sign, as in "it fell to minus 5". */
static bool drop_minus_word(struct span *before)
{
	static const char *const leads[] = { "to",   "at",	"of",	   "about",   "around",
					     "so",   "reaches", "reached", "becomes", "ist",
					     "sind", "равен",	"равна",   NULL };
	struct span rest = *before;

	if (!drop_word(&rest, minus))
		return false;

	struct span lead = rest;

	drop_spaces(&lead);
	if (!announces_value(lead) && last_byte(lead, 0) != '.' && !drop_word(&lead, leads))
		return false;
	*before = rest;
	return true;
}

static bool ends_in_variable(struct span text)
{
	return byte_among(last_byte(text, 0), "xyzn") && !isalpha(last_byte(text, 1)) &&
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
	} else if (!drop_minus_word(&rest)) {
		bool spaced = drop_spaces(&rest);

		if (!drop_any(&rest, dashes))
			return false;

		struct span lead = rest;

		drop_spaces(&lead);
		/* With a space after it, a dash is more often a bullet or a pause. */
		if (spaced ? !byte_among(last_byte(lead, 0), "={") && !drop_ending(&lead, "\\(")
			   : isalnum(last_byte(rest, 0)) ||
				     byte_among(last_byte(rest, 0), ")]%-") ||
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

/* Takes an operator in words off the end of `before`, as in "8 minus 5" and "6 more than 36". */
static bool drop_spelt_operator(const struct term_scan *scan, struct span *before)
{
	static const char *const others[] = { "plus ",	       "times ",	   "multiplied by ",
					      "divided by ",   "more than ",	   "less than ",
					      "fewer than ",   "greater than ",	   "larger than ",
					      "smaller than ", "to the power of ", NULL };
	struct span rest = *before;

	drop_currency(&rest);

	struct span as_sign = rest;
	bool subtracts = !drop_minus_word(&as_sign) && drop_word(&rest, minus);

	if (!subtracts && !drop_word(&rest, others))
		return false;
	drop_spaces(&rest);
	drop_ending(&rest, "%");
	if (!subtracts && !follows_term(scan, rest))
		return false;
	*before = rest;
	return true;
}

/* Takes off the end of `before` a unit that stands between two numbers, as in 5h30 and 5ft10. */
static bool drop_inner_unit(const struct term_scan *scan, struct span *before)
{
	struct span rest = *before;

	while (before->len - rest.len < MOST_SPACES && islower(last_byte(rest, 0)))
		rest.len--;
	if (rest.len == before->len || !follows_term(scan, rest))
		return false;
	*before = rest;
	return true;
}

/* Whether the term is a fraction, a power, a root or the like. */
static bool is_formula(const struct term *term)
{
	return !term->plain && (!isdigit((uint8_t)*term->text.data) ||
				memchr(term->text.data, '/', term->text.len) ||
				memchr(term->text.data, '^', term->text.len) ||
				memchr(term->text.data, '\\', term->text.len));
}

/* Takes off the end of `before` an operator that makes the term after it part of an expression. */
static bool drop_operator(const struct term_scan *scan, const struct term *term,
			  struct span *before)
{
	static const char *const always[] = { "\\times", "\\div", "\\pm", "\\mp", "+/-", NULL };
	struct span rest = *before;

	if (drop_spelt_operator(scan, before) || drop_inner_unit(scan, before))
		return true;
	drop_currency(&rest);

	bool space_after = drop_spaces(&rest);
	int sign = last_byte(rest, 0);

	if (drop_any(&rest, always))
		sign = 0;
	else if (byte_among(sign, "+-*/x"))
		rest.len--;
	else if (!drop_ending(&rest, "\\cdot"))
		return false;

	bool space_before = drop_spaces(&rest), after_term = follows_term(scan, rest);
	bool joined = !sign || after_term || ends_in_variable(rest);

	if (sign == '-')
		/* Between two numerals it may be a range or a pause, as in "Day 3 - 7 apples". */
		joined = after_term ? !scan->term.plain || is_formula(term) : joined;
	else if (sign == 'x')
		joined = after_term && space_before == space_after;
	else if (sign == '*' && space_before != space_after)
		joined = false;
	else
		joined = joined || byte_among(last_byte(rest, 0), ")}");
	if (joined)
		*before = rest;
	return joined;
}

static void add_term(struct term_scan *scan, struct term *term)
{
	struct span before = { scan->text.data, (size_t)(term->text.data - scan->text.data) };
	struct span operand = before;
	bool joined = drop_operator(scan, term, &operand);

	if (!joined && drop_sign(&before)) {
		term->value.negative = !term->value.negative;
		operand = before;
		joined = drop_operator(scan, term, &operand);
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
		return !isalpha(earlier) || (last == ')' && !isalpha(last_byte(before, 2)) &&
					     !byte_among(earlier, "ms"));
	return byte_among(last, "abceijknpqrtxyz") && !isalpha(earlier) && earlier < 0x80;
}

/* Takes a script, which is never a number by itself. Returns whether it makes a term, as in x^2. */
static bool take_script(struct term *out, struct term_scan *scan)
{
	struct span before = { scan->text.data, scan->text.len - scan->rest.len };
	bool raised = *scan->rest.data == '^';

	/* An underscore that follows nothing is Markdown's. */
	if ((!raised && !isalnum(last_byte(before, 0)) &&
	     !byte_among(last_byte(before, 0), "})")) ||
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

/* Whether the digits after the word belong to it, as in CO2, cm3 and COVID-19. */
static bool is_name_with_digits(const struct term_scan *scan, struct span word)
{
	static const char *const lengths[] = { "m", "cm", "mm", "dm", "km", "ft", NULL };
	struct span rest = scan->rest, listed = word;
	struct span before = { scan->text.data, scan->text.len - rest.len };
	bool hyphen = word.len > 1 && isupper(last_byte(word, 0)) && span_take(&rest, "-");

	if (!isdigit(first_byte(rest)) || words_take(&listed, &vocabulary, BEFORE_NUMBER))
		return false;

	bool is_power = byte_among(*rest.data, "23") && !isdigit(first_byte(span_after(rest, 1))) &&
			drop_word(&word, lengths);

	return hyphen || is_power || !drop_inner_unit(scan, &before);
}

/* Takes a word with the digits that belong to it, a command or a URL; or else one byte. */
static void skip_word(struct term_scan *scan)
{
	struct span *rest = &scan->rest, word = { rest->data, 1 };
	bool is_word = isalpha((uint8_t)*word.data);

	if (span_starts(*rest, "http://") || span_starts(*rest, "https://")) {
		while (rest->len && (uint8_t)*rest->data < 0x80 && !byte_among(*rest->data, " \n)"))
			*rest = span_after(*rest, 1);
		return;
	}
	while ((is_word || *word.data == '\\') && word.len < rest->len &&
	       isalpha((uint8_t)rest->data[word.len]))
		word.len++;
	*rest = span_after(*rest, word.len);
	if (!is_word || !is_name_with_digits(scan, word))
		return;
	do
		*rest = span_after(*rest, 1);
	while (isdigit(first_byte(span_after(*rest, span_starts(*rest, ".")))));
}

/* Takes a citation mark such as [1] or [2, 3], or a line of the list that such marks refer to. */
static bool skip_citation(struct term_scan *scan)
{
	struct span rest = scan->rest, before = { scan->text.data, scan->text.len - rest.len };
	bool wide = span_take(&rest, "【");

	if ((!wide && !span_take(&rest, "[")) || !byte_among(first_byte(rest), "123456789"))
		return false;
	for (int i = 0; i < LONGEST_CITATION && !span_starts(rest, wide ? "】" : "]"); i++) {
		if (!rest.len || (!wide && !byte_among(*rest.data, "0123456789,- ")))
			return false;
		rest = span_after(rest, 1);
	}
	if (!span_take(&rest, wide ? "】" : "]"))
		return false;
	if (scan->cited && last_byte(before, 0) == '\n' && span_starts(rest, " ")) {
		while (first_byte(rest) != '\n')
			rest = span_after(rest, 1);
	} else if (announces_value(before) || (wide && !scan->count)) {
		return false;
	}
	scan->cited = true;
	scan->rest = rest;
	return true;
}

/* Whether a $ before this text opens a formula. By Pandoc's rule it does if the next $ has no
 * space before it and no digit after it. */
static bool closes_formula(struct span text)
{
	for (size_t i = 0; i < text.len && i < LONGEST_FORMULA && text.data[i] != '\n'; i++) {
		if (text.data[i] == '$')
			return (!i || text.data[i - 1] != ' ') &&
			       !isdigit(first_byte(span_after(text, i + 1)));
	}
	return false;
}

/* Whether a currency comes before the number, or after the letters that follow it. */
static bool is_money(struct span before, struct span after)
{
	static const char *const codes[] = { "usd", "eur", "gbp", "chf", "inr", NULL };
	struct span next = span_after(after, span_starts(after, " "));

	drop_spaces(&before);
	drop_ending(&before, "-");
	if (words_take(&next, &vocabulary, CURRENCY) || drop_word(&before, codes))
		return true;
	if (last_byte(before, 0) == '$' && last_byte(before, 1) != '\\')
		return !closes_formula(after);
	return drop_currency(&before);
}

/* Takes the k, M or bn of a sum of money. Elsewhere those letters are units or variables. */
static void take_money_scale(struct term_scan *scan, struct term *term)
{
	static const struct {
		const char *letters;
		int power;
		bool may_space;
	} scales[] = { { "k", 3, true },  { "K", 3, true },   { "M", 6, true },	 { "MM", 6, true },
		       { "m", 6, false }, { "mm", 6, false }, { "mn", 6, true }, { "B", 9, true },
		       { "b", 9, false }, { "T", 12, false }, { "tn", 12, true } };
	struct span before = { scan->text.data, (size_t)(term->text.data - scan->text.data) };
	struct span start = scan->rest;
	bool in_latex = span_take(&start, "\\text{"), spaced = span_take(&start, " ");

	for (size_t i = 0; term->plain && i < ARRAY_SIZE(scales); i++) {
		size_t len = strlen(scales[i].letters);
		struct value factor;

		if (start.len < len || memcmp(start.data, scales[i].letters, len) != 0 ||
		    (spaced && !scales[i].may_space))
			continue;

		struct span rest = span_after(start, len);

		if (character_continues_word(character_first(rest)) ||
		    (in_latex && !span_take(&rest, "}")) || !is_money(before, rest))
			continue;
		value_read(&factor, span_of("1"), scales[i].power);
		value_multiply(&term->value, &factor);
		term->plain = false;
		term->text.len += scan->rest.len - rest.len;
		scan->rest = rest;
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
	return !byte_among(last_byte(before, 0), "=+-");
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
		else if (first == '\\' ? !term_skip_units(&scan->rest) : !skip_citation(scan))
			skip_word(scan);
		if (found) {
			take_money_scale(scan, &term);
			add_term(scan, &term);
			return true;
		}
	}
	return false;
}
