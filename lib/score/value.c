#include "score/value.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

/* Enough for 2^256. The bound keeps a reply that is full of powers cheap to read. */
#define PRODUCT_DIGITS 80
#define LARGEST_EXPONENT 1000000000000000
#define LARGEST_POWER 1e9L
#define TOLERANCE 1e-15L

void value_read(struct value *out, struct span text, int64_t exponent)
{
	size_t zeros = 0;

	out->kind = VALUE_EXACT;
	out->negative = false;
	out->count = 0;
	for (size_t i = 0; i < text.len; i++) {
		if (!isdigit((uint8_t)text.data[i]))
			continue;
		if (text.data[i] == '0') {
			zeros += out->count > 0;
			continue;
		}
		if (out->count + zeros >= VALUE_DIGITS) {
			out->kind = VALUE_UNKNOWN;
			break;
		}
		memset(out->digits + out->count, '0', zeros);
		out->count += zeros;
		out->digits[out->count++] = text.data[i];
		zeros = 0;
	}
	out->exponent = out->count ? exponent + (int64_t)zeros : 0;
	if (out->exponent > LARGEST_EXPONENT || out->exponent < -LARGEST_EXPONENT)
		out->kind = VALUE_UNKNOWN;
}

long double value_approximate(const struct value *value)
{
	long double size = 0;

	if (value->kind == VALUE_UNKNOWN)
		return NAN;
	if (value->kind == VALUE_APPROXIMATE)
		return value->negative ? -value->size : value->size;
	for (size_t i = 0; i < value->count; i++)
		size = size * 10 + (value->digits[i] - '0');
	if (value->exponent > 0)
		size *= powl(10, (long double)value->exponent);
	else if (value->exponent < 0)
		size /= powl(10, (long double)-value->exponent);
	/* One that is too small to hold is not 0. */
	return value->count && size == 0 ? NAN : value->negative ? -size : size;
}

void value_set(struct value *out, long double number)
{
	out->kind = isfinite(number) ? VALUE_APPROXIMATE : VALUE_UNKNOWN;
	out->negative = number < 0;
	out->size = fabsl(number);
}

static void multiply_exactly(struct value *value, const struct value *factor)
{
	size_t count = value->count + factor->count;
	bool negative = value->negative != factor->negative;
	char digits[PRODUCT_DIGITS];
	unsigned sums[PRODUCT_DIGITS] = { 0 }, carry = 0;

	if (count > PRODUCT_DIGITS) {
		value->kind = VALUE_UNKNOWN;
		return;
	}
	for (size_t i = 0; i < value->count; i++) {
		for (size_t j = 0; j < factor->count; j++)
			sums[i + j + 1] +=
				(unsigned)((value->digits[i] - '0') * (factor->digits[j] - '0'));
	}
	for (size_t i = count; i-- > 0; carry /= 10) {
		carry += sums[i];
		digits[i] = (char)('0' + carry % 10);
	}
	value_read(value, (struct span){ digits, count }, value->exponent + factor->exponent);
	value->negative = negative;
}

void value_multiply(struct value *value, const struct value *factor)
{
	if (value->kind == VALUE_EXACT && factor->kind == VALUE_EXACT)
		multiply_exactly(value, factor);
	else
		value_set(value, value_approximate(value) * value_approximate(factor));
}

void value_raise(struct value *value, const struct value *power)
{
	long double times = value_approximate(power);
	struct value base = *value;

	if (value->kind == VALUE_UNKNOWN || !(fabsl(times) <= LARGEST_POWER)) {
		value->kind = VALUE_UNKNOWN;
		return;
	}

	bool whole = value->kind == VALUE_EXACT && times == floorl(times);

	if (!whole || (times < 0 && (base.count != 1 || base.digits[0] != '1'))) {
		long double result = powl(value_approximate(value), times);

		value_set(value, result == 0 ? NAN : result);
		return;
	}
	if (times < 0)
		base.exponent = -base.exponent;
	value_read(value, span_of("1"), 0);
	for (uint32_t left = (uint32_t)fabsl(times); left && value->kind == VALUE_EXACT;
	     left /= 2) {
		struct value same = base;

		if (left % 2)
			value_multiply(value, &base);
		if (left > 1)
			value_multiply(&base, &same);
	}
}

bool value_equal(const struct value *a, const struct value *b)
{
	if (a->kind == VALUE_EXACT && b->kind == VALUE_EXACT)
		return a->count == b->count && a->exponent == b->exponent &&
		       (a->negative == b->negative || !a->count) &&
		       memcmp(a->digits, b->digits, a->count) == 0;

	long double x = value_approximate(a), y = value_approximate(b);

	return x == 0 || y == 0 ? x == y : fabsl(x / y - 1) < TOLERANCE;
}
