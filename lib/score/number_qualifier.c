#include "score/number_qualifier.h"

#include <ctype.h>

#include "model/message.h"
#include "score/number_text.h"
#include "score/scan.h"
#include "score/term_scan.h"
#include "score/words.h"

enum {
	CONDITION = 1, /* opens a clause, all of whose numbers are qualifiers */
	PREPOSITION = 2,
	DEFINITE = 4, /* marks a number as already known */
	RATE = 8,
	AND = 16,
	CONCLUSION = 32, /* what follows may be a new result */
	NEGATION = 64,
	FUTURE = 128,
	COMMA = 256,
	BACKGROUND = 512, /* before a number, marks it as a circumstance and not the result */
	ORDINAL = 1024,
	ANY = 2047,
};

static const struct word_list lists[] = {
	{ CONDITION, "if|assuming|provided|given that|because|since" },
	{ PREPOSITION, "in|for|over|during|after|within|across|throughout" },
	{ DEFINITE, "the|the first|the last|the next|the remaining|those|these|all|his|her|their" },
	{ RATE, "per|each|every|an hour|a day|a week|a month|a year|daily|weekly|monthly" },
	{ AND, "and" },
	{ CONCLUSION, "so|then|therefore|thus|hence|but|or|which|mean~|mak~ it|giv~ a|giv~ us|"
		      "leav~|answer|a total of|a grand total of|total~ to|totaling|totalling|"
		      "wait|actually|=|:|;|\\approx" },
	{ NEGATION, "not|no|never|cannot|can't|won't|doesn't|don't|didn't|isn't" },
	{ FUTURE, "will|would|must" },
	{ COMMA, "," },
	{ BACKGROUND, "at|with|after|by|from" },
	{ ORDINAL, "st|nd|rd|th" },
	{ 0 },
};
static struct vocabulary vocabulary = { .lists = lists };

/* The kinds of word in the text between two numbers. */
struct gap {
	unsigned all, before_condition;
	unsigned last, next_to_last;
	bool ends_in_equals;
};

/* How surely the words before a number make it a qualifier. */
enum link {
	LINK_NONE,
	LINK_POSSIBLE,
	LINK_CLEAR,
	LINK_CONDITION
};

/* The gap between `start` and the term. */
static struct gap read_gap(const char *start, const struct term *term)
{
	struct span text = { start,
			     term->text.data > start ? (size_t)(term->text.data - start) : 0 };
	struct gap gap = { 0 };

	drop_bytes(&text, " $\\*(");
	/* GSM8K's solutions put a calculation before its result: <<3*6=18>>18. */
	gap.ends_in_equals = byte_among(last_byte(text, 0), "=") || drop_ending(&text, ">>");
	for (take_bytes(&text, " "); text.len; take_bytes(&text, " ")) {
		unsigned kind = words_take(&text, &vocabulary, ANY);

		if (!kind) {
			bool is_word = isalpha(first_byte(text));

			do
				text = span_after(text, 1);
			while (is_word && isalpha(first_byte(text)));
		}
		gap.all |= kind;
		if (!(gap.all & CONDITION))
			gap.before_condition = gap.all;
		gap.next_to_last = gap.last;
		gap.last = kind;
	}
	return gap;
}

static bool continues_condition(unsigned kinds)
{
	return !(kinds & (CONCLUSION | FUTURE | COMMA));
}

/* The link of the number after the gap. `previous` is that of the number before it. */
static enum link link_of(struct gap gap, enum link previous)
{
	if (previous == LINK_CONDITION)
		return continues_condition(gap.all) ? previous : LINK_NONE;
	if (gap.before_condition & (CONCLUSION | NEGATION | FUTURE))
		return LINK_NONE;
	/* "in the 20 minutes and 25 minutes" */
	if (previous && gap.last == AND && !(gap.all & (COMMA | CONDITION)))
		return previous;
	if (gap.before_condition & AND)
		return LINK_NONE;
	if (gap.all & CONDITION)
		return continues_condition(gap.all & ~(gap.before_condition & COMMA))
			       ? LINK_CONDITION
			       : LINK_NONE;
	if (gap.all & COMMA)
		return LINK_NONE;
	if (gap.last & DEFINITE && gap.next_to_last & PREPOSITION)
		return LINK_CLEAR;
	if (gap.last & PREPOSITION)
		return gap.all & RATE ? LINK_CLEAR : LINK_POSSIBLE;
	return LINK_NONE;
}

/* Whether a sentence's first number, after this gap, is what the sentence states. */
static bool introduces_result(struct gap gap)
{
	return !(gap.all & (CONDITION | NEGATION)) && !(gap.last & (DEFINITE | BACKGROUND));
}

/* The sentence that holds the term, from its start to the end of the reply. */
static struct span sentence_of(struct span reply, const struct term *term)
{
	struct span before = { reply.data, (size_t)(term->text.data - reply.data) };

	while (last_byte(before, 0) != '\n' &&
	       !(last_byte(before, 0) == ' ' && byte_among(last_byte(before, 1), ".!?")))
		before.len--;
	return span_after(reply, before.len);
}

/* Sets *stated to the number that all the later ones qualify, and returns their weakest link. */
static enum link find_stated(struct term *stated, struct span sentence)
{
	struct term_scan scan = { .text = sentence, .rest = sentence };
	enum link link = LINK_NONE, weakest = LINK_NONE;
	bool found = false;

	for (const char *end = sentence.data; term_scan_next(&scan); end = scan.rest.data) {
		struct gap gap = read_gap(end, &scan.term);
		struct span after = scan.rest;

		/* "on the 12th day" answers a question as often as it restates one. */
		link = found && !words_take(&after, &vocabulary, ORDINAL) ? link_of(gap, link)
									  : LINK_NONE;
		if (link) {
			weakest = weakest && weakest < link ? weakest : link;
			continue;
		}
		found = gap.ends_in_equals || (end == sentence.data && introduces_result(gap));
		weakest = LINK_NONE;
		*stated = scan.term;
	}
	return weakest;
}

/* Whether the term's value is among the numbers of the text. */
static bool mentions(struct span text, const struct term *term)
{
	struct term_scan scan = { .text = text, .rest = text };

	while (term_scan_next(&scan)) {
		if (value_equal(&scan.term.value, &term->value))
			return true;
	}
	return false;
}

/* The last number that follows an equals sign; unknown if there is none. */
static struct value last_result(struct span text)
{
	struct term_scan scan = { .text = text, .rest = text };
	struct value result = { .kind = VALUE_UNKNOWN };

	for (const char *end = text.data; term_scan_next(&scan); end = scan.rest.data) {
		if (read_gap(end, &scan.term).ends_in_equals)
			result = scan.term.value;
	}
	return result;
}

static jv question_of(borrowed_jv record)
{
	jv messages = json_get(record, "messages");
	int count = json_length(messages);

	return content_text(count ? json_get(json_at(messages, count - 1), "content")
				  : json_get(record, "prompt"));
}

void number_skip_qualifiers(struct term *answer, struct span reply, borrowed_jv record)
{
	struct term stated;
	enum link link = find_stated(&stated, sentence_of(reply, answer));

	if (!link || stated.value.kind == VALUE_UNKNOWN)
		return;

	jv text = question_of(record);
	struct number_text question = { .source = json_span(text) };
	struct span earlier = { reply.data, (size_t)(stated.text.data - reply.data) };
	struct value result = last_result(reply);

	number_text_make(&question);

	bool last_is_given = mentions(span_of_buf(&question.plain), answer), skip;

	if (value_equal(&result, &answer->value))
		skip = false;
	else if (link == LINK_POSSIBLE)
		skip = value_equal(&result, &stated.value) &&
		       (last_is_given || mentions(earlier, answer));
	else
		/* "$20 per week for 6 weeks" may answer "At $20 a week, how long does it take?" */
		skip = last_is_given || !mentions(span_of_buf(&question.plain), &stated);
	if (skip)
		*answer = stated;
	buf_release(&question.plain);
	jv_free(text);
}
