/* Finds options that refer to other options. A doubtful case counts as a reference, since not
 * shuffling is always safe. */
#include "spec/option_refs.h"

#include <stdlib.h>
#include <string.h>

#include "spec/option_words.h"

#define BIT(n) ((uint32_t)1 << (n))
/* How far from "above" the rest of its phrase is looked for. */
#define PHRASE_WORDS 12

/* What must stay where it is for an option to keep its meaning. */
enum need {
	NEED_NOTHING,
	NEED_PLACE, /* the option itself, with the same others above it */
	NEED_ORDER, /* all the options */
};

struct row {
	struct words options[MAX_OPTIONS];
	uint32_t kinds[MAX_OPTIONS]; /* a bit for each kind of word in the option */
	int count;
	uint32_t taken; /* the letters that the question uses for things of its own */
};

static uint32_t kinds_between(const struct words *words, size_t from, size_t to)
{
	uint32_t kinds = 0;

	for (; from < to; from++)
		kinds |= BIT(words->list[from].kind);
	return kinds;
}

/* A bit for each option that a label of that kind names. */
static uint32_t labels_between(const struct words *words, size_t from, size_t to,
			       enum word_kind kind)
{
	uint32_t labels = 0;

	for (; from < to; from++) {
		if (words->list[from].kind == kind && words->list[from].index >= 0)
			labels |= BIT(words->list[from].index);
	}
	return labels;
}

static uint32_t labels_of(const struct words *words, enum word_kind kind)
{
	return labels_between(words, 0, words->count, kind);
}

/* The number of words, without a full stop after them. */
static size_t length_of(const struct words *words)
{
	return words->count - (words->count && words->list[words->count - 1].kind == WORD_STOP);
}

static bool is_link(struct word word)
{
	return word.kind == WORD_COMMA || word.kind == WORD_JOIN || word.kind == WORD_RANGE;
}

/* The end of a list of labels, such as "A, B and C", that starts at a place. */
static size_t list_end(const struct words *words, size_t start)
{
	size_t end = start + 1;

	for (size_t at = end; at < words->count; at++) {
		if (words->list[at].kind == words->list[start].kind && at > end)
			end = at + 1;
		else if (!is_link(words->list[at]))
			break;
	}
	return end;
}

/* "Option B", "the answer is not (c)", "B选项", "the first two answers". A list of all the labels,
 * as in "answer A, B, C or D", says only how to reply. */
static bool names_option(const struct words *words, int count)
{
	for (size_t at = 0, end; at < words->count; at = end) {
		struct word word = words->list[at];
		size_t before = at - 1;

		end = at + 1;
		if (word.kind < WORD_LETTER || word.index >= count)
			continue;
		end = list_end(words, at);
		if (word.kind == WORD_ORDINAL) {
			end += words_at(words, end).kind == WORD_COUNT;
			if (words_at(words, end).kind == WORD_NOUN &&
			    words_at(words, at - 1).kind != WORD_FILLER)
				return true;
			continue;
		}
		if (count > 2 && labels_between(words, at, end, word.kind) == BIT(count) - 1)
			continue;
		while (word.kind == WORD_LETTER && (!word.is_small || word.is_bracketed) &&
		       at - before < 3 && words_at(words, before).kind == WORD_FILLER)
			before--;
		if (words_at(words, before).kind == WORD_NOUN ||
		    (word.kind == WORD_LETTER && words_at(words, end).kind == WORD_NOUN &&
		     !words_at(words, end).is_spaced))
			return true;
	}
	return false;
}

/* Whether the option has only labels and the words that go with them. */
static bool is_formula(const struct row *row, int option)
{
	return !(row->kinds[option] & BIT(WORD_UNKNOWN)) && length_of(&row->options[option]) > 1;
}

/* A bit for each option that a label of that kind in `option` could mean. Among "I only", "II only"
 * and "I and II" there is none: such labels are those of the question's own statements. */
static uint32_t referents(const struct row *row, int option, enum word_kind kind)
{
	uint32_t found = 0;

	for (int i = 0; i < row->count; i++) {
		bool is_alike =
			(row->kinds[i] & BIT(kind)) && (kind == WORD_ORDINAL || is_formula(row, i));

		found |= i == option || is_alike ? 0 : BIT(i);
	}
	return found;
}

static bool letters_fit(const struct row *row, int option, uint32_t letters)
{
	return letters < BIT(row->count) && (letters & referents(row, option, WORD_LETTER));
}

/* "Both A and B", "1 and 3", "the first two". */
static bool formula_refers(const struct row *row, int option)
{
	const struct words *words = &row->options[option];
	uint32_t kinds = row->kinds[option], letters = labels_of(words, WORD_LETTER);
	uint32_t numbers = labels_of(words, WORD_NUMBER), ordinals = labels_of(words, WORD_ORDINAL);
	bool has_words = kinds & ~(BIT(WORD_LETTER) | BIT(WORD_COMMA) | BIT(WORD_STOP));

	if (letters_fit(row, option, letters) &&
	    (has_words || ((kinds & BIT(WORD_COMMA)) && (letters & ~row->taken))))
		return true;
	if (numbers && !(numbers & ~referents(row, option, WORD_NUMBER)) &&
	    (kinds & (BIT(WORD_JOIN) | BIT(WORD_PAIR) | BIT(WORD_ALL))))
		return true;
	return (kinds & BIT(WORD_ORDINAL)) &&
	       ((ordinals ? ordinals : BIT(option) - 1) & referents(row, option, WORD_ORDINAL));
}

static bool is_known_word(struct word word)
{
	return word.kind > WORD_RANGE && word.kind < WORD_LETTER;
}

/* Whether the list of letters stands by itself, unlike those in "vitamins A and C" and "B
 * cells". */
static bool stands_alone(const struct words *words, size_t start, size_t end)
{
	struct word before = words_at(words, start - 1), after = words_at(words, end);

	if (end - start > 1 && (!start || before.kind == WORD_PAIR))
		return true;
	if (before.kind == WORD_UNKNOWN || before.kind >= WORD_LETTER ||
	    after.kind == WORD_UNKNOWN || after.kind >= WORD_LETTER)
		return false;
	if (end - start > 1 || words->list[start].is_bracketed || is_known_word(before))
		return true;
	return !start && is_known_word(words_at(words, end + (after.kind == WORD_COMMA)));
}

/* "Same as B, but slower", and "A ja B" in a language whose words are not known. */
static bool sentence_refers(const struct row *row, int option)
{
	const struct words *words = &row->options[option];

	for (size_t at = 0, end; at < words->count; at = end) {
		struct word word = words->list[at], last = words_at(words, at + 2);

		end = at + 1;
		if (word.kind != WORD_LETTER)
			continue;

		bool is_pair = at + 3 == length_of(words) && last.kind == WORD_LETTER &&
			       words->list[at + 1].kind == WORD_UNKNOWN && last.is_spaced &&
			       words->list[at + 1].is_spaced && !last.is_small;

		end = is_pair ? at + 3 : list_end(words, at);

		uint32_t letters = labels_between(words, at, end, WORD_LETTER);
		bool is_led = at && words->list[at - 1].kind == WORD_PAIR && end - at > 1;

		if ((!word.is_small || word.is_bracketed || is_led) &&
		    (is_pair || stands_alone(words, at, end)) && (letters & ~row->taken) &&
		    letters_fit(row, option, letters))
			return true;
	}
	return false;
}

/* The kinds of the known words around a word of place that points at options; else 0. In "all are
 * above 100" it does not. */
static uint32_t place_phrase(const struct words *words, size_t at)
{
	struct word before = words_at(words, at - 1), after = words_at(words, at + 1);
	size_t start = at, end = at;

	while (at - start < PHRASE_WORDS && is_known_word(words_at(words, start - 1)))
		start--;
	while (end - at < PHRASE_WORDS && is_known_word(words_at(words, end)))
		end++;

	uint32_t kinds = kinds_between(words, start, end);
	uint32_t counting = BIT(WORD_ALL) | BIT(WORD_PAIR) | BIT(WORD_NOUN);
	bool has_object = after.sign || after.kind == WORD_UNKNOWN || after.kind == WORD_ARTICLE ||
			  after.kind == WORD_COUNT || after.kind >= WORD_LETTER;

	if (!at && (kinds_between(words, 0, words->count) & BIT(WORD_ALL)))
		return kinds | BIT(WORD_ALL);
	if (kinds & counting)
		return !has_object || before.kind == WORD_ARTICLE ? kinds : 0;
	return !has_object && end - start > 1 &&
			       (before.kind == WORD_ARTICLE || (!start && end == length_of(words)))
		       ? kinds
		       : 0;
}

/* The kinds of the words with which the option speaks of the others without labels; else 0. */
static uint32_t collective_phrase(const struct row *row, int option)
{
	const struct words *words = &row->options[option];
	uint32_t kinds = 0;
	size_t end = 0;

	for (size_t at = 0; at < words->count; at++) {
		if (words->list[at].kind == WORD_PLACE && (kinds = place_phrase(words, at)))
			return kinds;
	}
	/* "Both" and "none of these" follow at least two others. */
	while (is_known_word(words_at(words, end)) || is_link(words_at(words, end)))
		end++;
	kinds = kinds_between(words, 0, end);
	if (option < 2 || !(kinds & (BIT(WORD_ALL) | BIT(WORD_PAIR))))
		return 0;
	return end == length_of(words) || (kinds & (BIT(WORD_THESE) | BIT(WORD_NOUN))) ? kinds : 0;
}

/* `free_above` counts the options above this one that need nothing. */
static enum need need_of(const struct row *row, int option, int free_above)
{
	uint32_t labels = BIT(WORD_LETTER) | BIT(WORD_NUMBER) | BIT(WORD_ORDINAL);

	if (names_option(&row->options[option], row->count) ||
	    (is_formula(row, option) ? formula_refers : sentence_refers)(row, option))
		return NEED_ORDER;

	uint32_t phrase = collective_phrase(row, option);

	if (!phrase)
		return NEED_NOTHING;
	if ((row->kinds[option] & labels) || (phrase & BIT(WORD_COUNT)))
		return NEED_ORDER;
	if (phrase & BIT(WORD_PAIR))
		return free_above == 2 ? NEED_PLACE : NEED_ORDER;
	return phrase & BIT(WORD_ALL) ? NEED_PLACE : NEED_ORDER;
}

/* Whether each option is its own letter, or starts with it as in "B. Rome" or "(b) Rome". */
static bool start_with_own_letters(const struct row *row)
{
	for (int i = 0; i < row->count; i++) {
		struct word first = words_at(&row->options[i], 0);
		/* The letter I is read as a Roman numeral. */
		bool is_own = i == 'I' - 'A' || (first.kind == WORD_LETTER && first.index == i);

		if (!is_own ||
		    !(first.is_bracketed || words_at(&row->options[i], 1).kind == WORD_STOP))
			return false;
	}
	return true;
}

/* Whether the text has the option after its letter, as in "B. Rome" or "(b) Rome". */
static bool lists_option(struct span text, struct span option, int index)
{
	const char *start = text.data, *at;

	while (option.len && (at = span_find(text, option))) {
		struct span before = span_trim((struct span){ start, (size_t)(at - start) });
		const char *end = before.data + before.len;

		if (before.len >= 2 && end[-1] && strchr(".):", end[-1]) &&
		    (end[-2] | 0x20) == 'a' + index &&
		    (before.len == 2 || (end[-3] && strchr(" \t\n(", end[-3]))))
			return true;
		text = span_after(text, (size_t)(at - text.data) + option.len);
	}
	return false;
}

static bool question_lists_options(jv question, jv options)
{
	jv text;

	json_each(question, i, text) {
		if (lists_option(json_span(text), span_trim(json_span(json_at(options, 0))), 0) &&
		    lists_option(json_span(text), span_trim(json_span(json_at(options, 1))), 1))
			return true;
	}
	return false;
}

/* Returns whether the question names an option. */
static bool read_question(struct row *row, jv question)
{
	bool names_one = false;
	jv text;

	json_each(question, i, text) {
		struct words words = { .list = NULL };

		words_add(&words, json_span(text), row->count);
		names_one = names_one || names_option(&words, row->count);
		for (size_t at = 0; at < words.count; at++) {
			if (words.list[at].kind == WORD_LETTER &&
			    (!words.list[at].is_small || words.list[at].is_bracketed))
				row->taken |= BIT(words.list[at].index);
		}
		free(words.list);
	}
	return names_one;
}

uint32_t options_fixed(jv options, jv question)
{
	struct row row = { .count = json_length(options) };
	uint32_t all = BIT(row.count) - 1, fixed = 0;
	int free_above = 0;

	for (int i = 0; i < row.count; i++) {
		words_add(&row.options[i], json_span(json_at(options, i)), row.count);
		row.kinds[i] = kinds_between(&row.options[i], 0, row.options[i].count);
	}
	if (read_question(&row, question) || question_lists_options(question, options) ||
	    start_with_own_letters(&row))
		fixed = all;
	for (int i = 0; i < row.count && fixed != all; i++) {
		enum need need = need_of(&row, i, free_above);

		fixed |= need == NEED_ORDER ? all : need == NEED_PLACE ? BIT(i) : 0;
		free_above += need == NEED_NOTHING;
	}
	for (int i = 0; i < row.count; i++)
		free(row.options[i].list);
	return fixed;
}
