#include "score/numeral.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "score/characters.h"
#include "score/words.h"

#define LARGEST_SCALE 12

static bool digit_at(struct span text, size_t at)
{
	return at < text.len && isdigit((uint8_t)text.data[at]);
}

static size_t count_digits(struct span text)
{
	size_t count = 0;

	while (digit_at(text, count))
		count++;
	return count;
}

/* Takes one of the marks and the digits after it. Returns how many those are, or 0. */
static size_t take_group(struct span *text, const char *const *marks)
{
	for (; text->len && *marks; marks++) {
		struct span rest = *text;

		if (**marks == *rest.data && span_take(&rest, *marks) && digit_at(rest, 0)) {
			size_t count = count_digits(rest);

			*text = span_after(rest, count);
			return count;
		}
	}
	return 0;
}

/* Takes the groups of that many digits, and returns how many there were. */
static size_t take_groups(struct span *text, const char *const *marks, size_t digits, size_t most)
{
	size_t count = 0;

	for (struct span rest = *text; count < most && take_group(&rest, marks) == digits; count++)
		*text = rest;
	return count;
}

static const char *const commas[] = { ",", "{,}", ",\\!", NULL };
static const char *const points[] = { ".", "{.}", NULL };
static const char *const spaces[] = { " ", "\\,", "\\ ", "\\;", "~", "'", "_", NULL };

static bool goes_on(struct span rest, const char *const *marks)
{
	return take_group(&rest, marks) > 0;
}

/* The byte that is `back` places before `rest` in the text; a newline before its start. */
static int byte_before(struct span text, struct span rest, size_t back)
{
	size_t at = (size_t)(rest.data - text.data);

	return at >= back ? (uint8_t)text.data[at - back] : '\n';
}

/* Takes the decimals after a comma, unless the comma is one of a list, or of a pair such as (3,4).
 */
static size_t take_comma_decimals(struct span *rest, int opener)
{
	struct span after = *rest;
	size_t count = take_group(&after, commas);

	if (!count || goes_on(after, commas) || goes_on(after, points) ||
	    (*rest->data == ',' && opener && after.len && *after.data &&
	     strchr(")]\\", *after.data)))
		return 0;
	*rest = after;
	return count;
}

/*
 * Takes the groups after a first one of up to three digits. Returns whether a comma can still start
 * decimals. Where a form has two readings, as 1,250 and 1.250 have, it gets the English one.
 */
static bool take_thousands(struct span *rest, size_t first_digits, bool may_space)
{
	struct span indian = *rest, dotted = *rest, spaced = *rest;

	if (take_groups(rest, commas, 3, SIZE_MAX))
		return false;
	if (first_digits <= 2 && take_groups(&indian, commas, 2, 4) &&
	    take_groups(&indian, commas, 3, 1) && !goes_on(indian, commas)) {
		*rest = indian;
		return false;
	}

	size_t dots = take_groups(&dotted, points, 3, SIZE_MAX);
	struct span decimals = dotted;

	if (dots && !goes_on(dotted, points) && (dots > 1 || take_comma_decimals(&decimals, 0))) {
		*rest = dotted;
	} else if ((may_space || !span_starts(spaced, " ")) &&
		   take_groups(&spaced, spaces, 3, SIZE_MAX)) {
		decimals = spaced;
		/* In "3 100,000,000" the second number has separators of its own. */
		if (!span_starts(*rest, " ") || take_groups(&decimals, commas, 3, 2) < 2)
			*rest = spaced;
	}
	return true;
}

static int64_t take_exponent(struct span *text)
{
	struct span rest = *text;
	int64_t exponent;

	if (!span_take(&rest, "e"))
		return 0;

	bool negative = !span_take(&rest, "+") && span_take(&rest, "-");
	size_t count = count_digits(rest);

	if (count > 9 || !text_to_count(&exponent, (struct span){ rest.data, count }))
		return 0;
	*text = span_after(rest, count);
	return negative ? -exponent : exponent;
}

/* Takes the rest of a repeating decimal such as 0.1\overline{6}, of which `value` is the start. */
static bool take_period(struct value *value, struct span *text, size_t decimals)
{
	struct span rest = *text;
	struct value period;

	if ((!decimals && !span_take(&rest, ".")) ||
	    !(span_take(&rest, "\\overline") || span_take(&rest, "\\bar") ||
	      span_take(&rest, "\\dot")))
		return false;

	bool braced = span_take(&rest, "{") || !span_take(&rest, " ");
	size_t count = count_digits(rest);

	value_read(&period, (struct span){ rest.data, count }, -(int64_t)decimals);
	*text = span_after(rest, count);
	if (braced)
		span_take(text, "}");
	value_set(value,
		  span_starts(*text, "\\dot") || digit_at(*text, 0)
			  ? NAN
			  : value_approximate(value) + value_approximate(&period) /
							       (powl(10, (long double)count) - 1));
	return true;
}

/* In "done.5 left" and "so...5" the point ends a sentence. */
bool numeral_starts(struct span text, struct span rest)
{
	int before = byte_before(text, rest, 1);

	return digit_at(rest, 0) || (digit_at(rest, 1) && *rest.data == '.' && !isalnum(before) &&
				     before != '.' && before != ')' &&
				     !character_continues_word(character_last((struct span){
					     text.data, (size_t)(rest.data - text.data) })));
}

bool numeral_take(struct value *out, struct span text, struct span *rest)
{
	struct span all = *rest;
	size_t sign = byte_before(text, all, 1) == '-', first = count_digits(all), decimals;
	int before = byte_before(text, all, 1 + sign), earlier = byte_before(text, all, 2 + sign);
	bool listed = before == ',' && isdigit(earlier), comma_is_free = !listed;
	bool bracketed = before == '(' || before == '[' || (before == '{' && earlier == '\\');
	bool unknown = false;

	*rest = span_after(all, first);
	/* In "Q1 400" and "10 20 300" a space is only a space. */
	if (first && first <= 3 && *all.data != '0' &&
	    !take_thousands(rest, listed ? 3 : first,
			    !isalpha(before) && !(before == ' ' && isdigit(earlier))))
		comma_is_free = false;
	if ((decimals = take_group(rest, points))) {
		/* Versions, dates and addresses. */
		while (take_group(rest, points))
			unknown = true;
	} else if (comma_is_free) {
		decimals = take_comma_decimals(rest, bracketed);
	}
	all.len -= rest->len;

	size_t left = rest->len;

	value_read(out, all, take_exponent(rest) - (int64_t)decimals);
	take_period(out, rest, decimals);
	if (unknown)
		out->kind = VALUE_UNKNOWN;
	return !decimals && rest->len == left;
}

/* A word's kind is the bit of its power of ten. Those that mean 10^9 in one country and 10^12 in
 * another have the English sense, or are left out. */
#define SCALE(power) (1U << (power))
/* Words that only begin as one of those does, such as 千克 (kilogram). */
#define NO_SCALE SCALE(0)

static const struct word_list scale_lists[] = {
	{ NO_SCALE, "千克|千米|千瓦|千卡|千焦|千帕|千赫|千伏|千字节|百分|千分|十分|百帕|만큼|만에|"
		    "만이|만을|만으로" },
	{ SCALE(1), "十|십" },
	{ SCALE(2), "hundred|百|백|सौ" },
	{ SCALE(3),
	  "thousand|tausend|mille|mil|mila|duizend|тысяч~|тыс|тисяч~|tysiąc~|tysięcy|ribu|nghìn|"
	  "ngàn|千|천|हज़ार|हजार|হাজার|ألف|آلاف|هزار" },
	{ SCALE(4), "万|萬|만|หมื่น" },
	{ SCALE(5), "lakh|lakhs|लाख|লাখ|লক্ষ|แสน" },
	{ SCALE(6),
	  "million|millions|millionen|mio|millón|millones|milhão|milhões|milione|milioni|"
	  "miljoen|milion|miliony|milionów|milyon|миллион~|мільйон~|млн|juta|triệu|مليون|ملايين|"
	  "میلیون|मिलियन|ล้าน" },
	{ SCALE(7), "crore|crores|करोड़|কোটি" },
	{ SCALE(8), "亿|億|억" },
	{ SCALE(9),
	  "billion|bn|milliarde|milliarden|mrd|milliard|milliards|miliardo|miliardi|bilhão|"
	  "bilhões|miljard|milyar|miliar|миллиард~|млрд|tỷ|مليار" },
	{ SCALE(12), "trillion|триллион~" },
	{ 0 },
};
static struct vocabulary scales = { .lists = scale_lists };

/* Takes such a word and returns its power of ten, or 0. In "5 hundred-dollar bills" there is none.
 */
static int take_scale(struct span *text)
{
	struct span rest = *text;
	int power = 0;

	if (!span_take(&rest, " ") && !span_take(&rest, "\\,"))
		span_take(&rest, "\\ ");

	bool in_latex = span_take(&rest, "\\text{");

	span_take(&rest, " ");
	for (unsigned kind = words_take(&rest, &scales, ~0U); kind > 1; kind /= 2)
		power++;
	if (!power || (span_starts(rest, "-") && rest.len > 1 && isalpha((uint8_t)rest.data[1])))
		return 0;
	if (in_latex)
		span_take(&rest, "}");
	*text = rest;
	return power;
}

/* Takes a number that goes on from a word for 10^power, as the 5 of 3万5千 does. NAN if none does.
 */
static long double take_lesser(struct span text, struct span *rest, int power)
{
	struct span after = *rest, start;
	struct value part;
	bool spaced = span_take(&after, " ");

	if (!span_take(&after, "零") && !spaced)
		span_take(&after, "と");
	if (!digit_at(after, 0))
		return NAN;
	start = after;
	numeral_take(&part, text, &after);

	long double size = value_approximate(&part);

	/* 3万5 is 35,000 in Chinese and 30,005 in Japanese. */
	if (start.data == rest->data && start.len == after.len + 1 && power > 1 &&
	    !take_scale(&(struct span){ after.data, after.len }))
		size = INFINITY;
	else if (!(size < powl(10, power)))
		return NAN;
	*rest = after;
	return size;
}

bool numeral_take_scales(struct value *value, struct span text, struct span *rest)
{
	long double by_power[LARGEST_SCALE + 1] = { 0 }, sum = 0;
	int power = take_scale(rest);

	if (!power)
		return false;
	for (by_power[0] = value_approximate(value); power; power = take_scale(rest)) {
		/* Each word multiplies all that came since a greater one. */
		for (int i = 0; i < power; i++) {
			by_power[power] += by_power[i] * powl(10, power);
			by_power[i] = 0;
		}

		long double lesser = take_lesser(text, rest, power);

		by_power[0] = isnan(lesser) ? 0 : lesser;
	}
	for (int i = 0; i <= LARGEST_SCALE; i++)
		sum += by_power[i];
	value_set(value, sum);
	return true;
}
