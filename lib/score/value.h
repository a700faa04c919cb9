#ifndef SCORE_VALUE_H
#define SCORE_VALUE_H
#include "base/text.h"

/* The values of the numbers in a reply, and the arithmetic that reading them takes. */

#define VALUE_DIGITS 400

enum value_kind {
	VALUE_UNKNOWN,	   /* it cannot be worked out, and equals nothing */
	VALUE_APPROXIMATE, /* a quotient or a root, say, which is known to 15 digits */
	VALUE_EXACT,
};

struct value {
	enum value_kind kind;
	bool negative;
	long double size; /* if approximate */
	/* If exact, its size is digits * 10^exponent, with no zero at either end of the digits. */
	int64_t exponent;
	size_t count;
	char digits[VALUE_DIGITS];
};

/* The value of the digits in the text, whatever stands between them, times 10^exponent. */
void value_read(struct value *out, struct span text, int64_t exponent);
/* The number with its sign; NAN if it is unknown. */
long double value_approximate(const struct value *value);
/* Unknown unless the number is finite. */
void value_set(struct value *out, long double number);

/* These change their first argument. */
void value_multiply(struct value *value, const struct value *factor);
void value_raise(struct value *value, const struct value *power);

/* Digit for digit if both are exact. */
bool value_equal(const struct value *a, const struct value *b);
#endif
