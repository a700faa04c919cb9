/* The method `number` of revision 1. Stored runs are verified by it, so it never changes. */
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "score/method.h"

#define MINUS_SIGN "\xE2\x88\x92"

/* digits * 10^exponent, with no zero at either end of the digits. */
struct decimal {
	struct buf digits;
	int64_t exponent;
};

struct number {
	struct span text;
	bool negative;
	struct decimal value, divisor; /* the divisor has digits only in a fraction such as 3/4 */
};

static bool digit_at(struct span text, size_t at)
{
	return at < text.len && isdigit((uint8_t)text.data[at]);
}

static size_t take_digits(struct decimal *out, struct span text, size_t at)
{
	for (; digit_at(text, at); at++) {
		if (out->digits.len || text.data[at] != '0')
			buf_add_char(&out->digits, text.data[at]);
	}
	return at;
}

/* The length of a thousands separator, plain or LaTeX's, that has exactly three digits after it. */
static size_t separator_length(struct span text)
{
	static const char *const separators[] = { ",", "{,}", ",\\!", "\\,", "\xE2\x80\xAF" };

	for (size_t i = 0; i < ARRAY_SIZE(separators); i++) {
		size_t len = strlen(separators[i]);

		if (span_starts(text, separators[i]) && digit_at(text, len) &&
		    digit_at(text, len + 1) && digit_at(text, len + 2) && !digit_at(text, len + 3))
			return len;
	}
	return 0;
}

static size_t take_exponent(struct decimal *out, struct span text, size_t at)
{
	struct span rest = span_after(text, at);
	bool negative = span_starts(rest, "e-") || span_starts(rest, "E-");
	size_t start = 1 + (negative || span_starts(rest, "e+") || span_starts(rest, "E+")),
	       end = start;
	int64_t value;

	if (!span_starts(rest, "e") && !span_starts(rest, "E"))
		return at;
	while (digit_at(rest, end))
		end++;
	if (end - start > 9 ||
	    !text_to_count(&value, (struct span){ rest.data + start, end - start }))
		return at;
	out->exponent += negative ? -value : value;
	return at + end;
}

static size_t take_decimal(struct decimal *out, struct span text, size_t start)
{
	buf_truncate(&out->digits, 0);
	out->exponent = 0;

	size_t at = take_digits(out, text, start), len;
	bool grouped = at - start <= 3 && out->digits.len;

	while (grouped && (len = separator_length(span_after(text, at))))
		at = take_digits(out, text, at + len);
	if (digit_at(text, at + 1) && text.data[at] == '.') {
		size_t end = take_digits(out, text, at + 1);

		out->exponent = -(int64_t)(end - at - 1);
		at = end;
	}
	at = take_exponent(out, text, at);
	while (out->digits.len && out->digits.data[out->digits.len - 1] == '0') {
		buf_truncate(&out->digits, out->digits.len - 1);
		out->exponent++;
	}
	return at;
}

static bool drop_ending(struct span *text, const char *ending)
{
	size_t len = strlen(ending);
	bool found = text->len >= len && memcmp(text->data + text->len - len, ending, len) == 0;

	text->len -= found ? len : 0;
	return found;
}

static bool ends_in_operand(struct span text)
{
	uint8_t last = text.len ? (uint8_t)text.data[text.len - 1] : ' ';

	return isalnum(last) || strchr(")]%-", last);
}

/* Where the sign of the number at `at` starts; `at` if it has none. In 3-7 there is none. */
static size_t sign_start(struct span text, size_t at)
{
	static const char *const currencies[] = { "\\$", "$", "€", "£", "¥", "₹" };
	struct span before = { text.data, at };

	for (size_t i = 0; i < ARRAY_SIZE(currencies) && !drop_ending(&before, currencies[i]); i++)
		continue;
	if (!drop_ending(&before, "-") && !drop_ending(&before, MINUS_SIGN))
		return at;
	return ends_in_operand(before) ? at : before.len;
}

/* In "done.5 left" and "so...5" the point ends a sentence. */
static bool starts_number(struct span text, size_t at)
{
	return digit_at(text, at) ||
	       (text.data[at] == '.' && digit_at(text, at + 1) &&
		(!at || !(isalnum((uint8_t)text.data[at - 1]) || strchr(".)", text.data[at - 1]))));
}

/* The number so far ends at `at`. If it is the top of a \frac{3}{4}, this takes in the rest. */
static size_t take_latex_divisor(struct number *out, struct span text, size_t at)
{
	struct span before = { text.data, (size_t)(out->text.data - text.data) };

	if (!span_starts(span_after(text, at), "}{") || !digit_at(text, at + 2) ||
	    !(drop_ending(&before, "\\frac{") || drop_ending(&before, "\\dfrac{") ||
	      drop_ending(&before, "\\tfrac{")))
		return at;

	size_t end = take_decimal(&out->divisor, text, at + 2),
	       start = sign_start(text, before.len);

	if (!out->divisor.digits.len || !span_starts(span_after(text, end), "}")) {
		buf_truncate(&out->divisor.digits, 0);
		return at;
	}
	out->negative ^= start < before.len;
	out->text.data = text.data + start;
	return end + 1;
}

/* Returns how many numbers the text has, and sets *out to the last. */
static size_t find_last(struct number *out, struct span text)
{
	size_t count = 0;

	for (size_t at = 0; at < text.len;) {
		if (!starts_number(text, at)) {
			at++;
			continue;
		}

		size_t start = sign_start(text, at);

		out->negative = start < at;
		out->text.data = text.data + start;
		at = take_decimal(&out->value, text, at);
		buf_truncate(&out->divisor.digits, 0);
		if (digit_at(text, at + 1) && text.data[at] == '/' && text.data[at + 1] != '0')
			at = take_decimal(&out->divisor, text, at + 1);
		else
			at = take_latex_divisor(out, text, at);
		out->text.len = (size_t)(text.data + at - out->text.data);
		count++;
	}
	return count;
}

static long double approximate(const struct decimal *decimal)
{
	char *text = xformat("0%se%lld", buf_text(&decimal->digits), (long long)decimal->exponent);
	long double value = strtold(text, NULL);

	free(text);
	return value;
}

static long double quotient(const struct number *number)
{
	return approximate(&number->value) /
	       (number->divisor.digits.len ? approximate(&number->divisor) : 1);
}

static bool equal(const struct number *a, const struct number *b)
{
	if (!a->value.digits.len || !b->value.digits.len)
		return a->value.digits.len == b->value.digits.len;
	if (a->negative != b->negative)
		return false;
	if (a->divisor.digits.len || b->divisor.digits.len)
		return fabsl(quotient(a) / quotient(b) - 1) < 1e-15L;
	return a->value.exponent == b->value.exponent &&
	       span_equal(span_of_buf(&a->value.digits), span_of_buf(&b->value.digits));
}

static void release(struct number *number)
{
	buf_release(&number->value.digits);
	buf_release(&number->divisor.digits);
}

static int check_item(struct check_context *ctx, struct error *err)
{
	struct number target = { .negative = false };
	size_t count = find_last(&target, ctx->target);

	release(&target);
	if (count == 1)
		return 0;
	error_format(err, "the target '%s' %s", text_excerpt(ctx->target, 60).text,
		     count ? "holds more than one number" : "is not a number");
	return error_hint(err,
			  "give the number alone ('map' can cut it out), or use another method");
}

static int grade(struct check_context *ctx, struct error *err)
{
	struct number answer = { .negative = false }, target = { .negative = false };

	(void)err;
	ctx->unparsed = !find_last(&answer, ctx->answer);
	find_last(&target, ctx->target);
	ctx->score = !ctx->unparsed && equal(&answer, &target);
	ctx->answer = answer.text;
	release(&answer);
	release(&target);
	return 0;
}

const struct method method_number_v1 = { .name = "number",
					 .check_item = check_item,
					 .grade = grade };
