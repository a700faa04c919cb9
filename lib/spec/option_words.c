#include "spec/option_words.h"

#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

#include "spec/option_vocabulary.h"

struct word words_at(const struct words *words, size_t at)
{
	return at < words->count ? words->list[at] : (struct word){ .kind = WORD_STOP };
}

/* Thai, Chinese, Japanese and Korean, where a word is not set off from the next or from its
 * particles. */
static bool is_unspaced(int32_t c)
{
	return (c >= 0x0E00 && c <= 0x0E7F) || (c >= 0x3040 && c <= 0x9FFF) ||
	       (c >= 0xAC00 && c <= 0xD7AF);
}

static bool is_in_word(int32_t c)
{
	utf8proc_category_t category = utf8proc_category(c);

	return category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_ND &&
	       !is_unspaced(c);
}

static bool is_digit(int32_t c)
{
	return c >= '0' && c <= '9';
}

/* The place of a letter in the Latin, Cyrillic or Greek alphabet as they label options, or -1. */
static int letter_index(int32_t c)
{
	int32_t small = utf8proc_tolower(c);

	if (small >= 'a' && small <= 'z')
		return small - 'a';
	if (small >= 0x0430 && small <= 0x0435)
		return small - 0x0430;
	return c >= 0x0391 && c <= 0x0395 ? c - 0x0391 : -1;
}

static bool read_label(struct word *word, struct span text, int options)
{
	int32_t c;
	size_t size = span_decode(&c, text);
	int64_t number = c == 'I' && text.len == 1 ? 1 : 0;

	if (number || text_to_count(&number, text)) {
		word->kind = number >= 1 && number <= options ? WORD_NUMBER : WORD_UNKNOWN;
		word->index = word->kind == WORD_NUMBER ? (int)number - 1 : 0;
		return true;
	}
	if (size < text.len || letter_index(c) < 0)
		return false;
	word->is_small = utf8proc_tolower(c) == c;
	if (word->is_small && letter_index(c) >= options)
		return false;
	word->kind = WORD_LETTER;
	word->index = letter_index(c);
	return true;
}

/* Reads a word of a script with spaces, and returns its bytes. 1.5 and 1/2 are one word each. */
static size_t read_spaced(struct word *word, struct span text, int options)
{
	char lower[64];
	size_t len = 0, lower_len = 0, size;

	for (int32_t c, before = 0; len < text.len; len += size, before = c) {
		size = span_decode(&c, span_after(text, len));
		if (!is_in_word(c) && !((c == '.' || c == '/') && is_digit(before) &&
					len + 1 < text.len && is_digit(text.data[len + 1])))
			break;
		if (lower_len + 4 <= sizeof(lower))
			lower_len += (size_t)utf8proc_encode_char(utf8proc_tolower(c),
								  (uint8_t *)lower + lower_len);
	}

	struct span rest = span_after(text, len);

	/* In French, l' and d' are articles, not labels. */
	if (len == 1 && strchr("lLd", *text.data) &&
	    (span_starts(rest, "'") || span_starts(rest, "’")))
		word->kind = WORD_FILLER;
	else if (!read_label(word, (struct span){ text.data, len }, options))
		vocabulary_find(word, (struct span){ lower, lower_len });
	return len;
}

/* Reads the longest known word, or else one character, and returns its bytes. */
static size_t read_unspaced(struct word *word, struct span text, size_t size)
{
	size_t most = text.len < VOCABULARY_LONGEST ? text.len : VOCABULARY_LONGEST;

	/* Each character of these scripts has three bytes. */
	for (size_t len = most - most % 3; len; len -= 3) {
		if (vocabulary_find(word, (struct span){ text.data, len }))
			return len;
	}
	return size;
}

static bool is_among(struct span character, const char *characters)
{
	return span_find(span_of(characters), character);
}

/* Returns false for what only decorates a word, such as a bracket or a quote mark. */
static bool read_symbol(struct word *word, struct words *words, struct span character)
{
	if (is_among(character, ")]】") && words->count)
		words->list[words->count - 1].is_bracketed = true;
	if (is_among(character, "()[]【】「」\"'“”‘’«»*`"))
		return false;
	if (is_among(character, ".:?!。।"))
		word->kind = WORD_STOP;
	else if (is_among(character, ",;、،"))
		word->kind = WORD_COMMA;
	else if (is_among(character, "+/"))
		word->sign = *character.data;
	else if (is_among(character, "-–~"))
		word->sign = '-';
	else
		vocabulary_find(word, character);
	return true;
}

static void tokenize(struct words *words, struct span text, int options)
{
	bool is_spaced = true;

	for (size_t size; text.len; text = span_after(text, size)) {
		struct word word = { .is_spaced = is_spaced };
		int32_t c;

		size = span_decode(&c, text);
		if (!span_trim((struct span){ text.data, size }).len) {
			is_spaced = true;
			continue;
		}
		if (is_unspaced(c))
			size = read_unspaced(&word, text, size);
		else if (is_in_word(c))
			size = read_spaced(&word, text, options);
		else if (!read_symbol(&word, words, (struct span){ text.data, size }))
			continue;
		words->list = xgrow(words->list, &words->capacity, words->count, sizeof(word));
		words->list[words->count++] = word;
		is_spaced = false;
	}
}

static bool is_capital(struct word word)
{
	return word.kind == WORD_LETTER && !word.is_small;
}

/* Whether the letter at a place is the English article. In "A ja B" it is not. */
static bool is_article(const struct words *words, size_t at)
{
	struct word word = words->list[at], next = words_at(words, at + 1);

	if (word.kind != WORD_LETTER || word.index || word.is_bracketed || !next.is_spaced ||
	    (!word.is_small && words_at(words, at - 1).kind != WORD_STOP))
		return false;
	if (at + 3 == words->count && is_capital(word) && is_capital(words_at(words, at + 2)))
		return false;
	return !next.sign && next.kind != WORD_STOP && next.kind != WORD_COMMA &&
	       next.kind != WORD_JOIN && next.kind != WORD_RANGE && next.kind != WORD_FILLER &&
	       next.kind != WORD_LETTER && next.kind != WORD_PAIR;
}

/* Corrects the kind of a word that depends on its neighbours. */
static void disambiguate(struct words *words, size_t at)
{
	struct word *word = &words->list[at];
	struct word before = words_at(words, at - 1), next = words_at(words, at + 1);
	bool is_between_capitals = is_capital(before) && is_capital(next);
	/* As in "one third". */
	bool is_fraction = word->kind == WORD_ORDINAL && word->index > 0 &&
			   next.kind != WORD_NOUN &&
			   (before.kind == WORD_COUNT || before.kind == WORD_FILLER) && at == 1 &&
			   words->count == 2;

	if (is_article(words, at) || is_fraction)
		word->kind = WORD_UNKNOWN;
	else if (word->sign && is_between_capitals)
		word->kind = WORD_COMMA;
	else if (word->sign == '-' && before.kind > WORD_RANGE && before.kind < WORD_LETTER &&
		 next.kind > WORD_RANGE && next.kind < WORD_LETTER)
		word->kind = WORD_FILLER; /* above-mentioned */
	else if (word->kind == WORD_LETTER && word->is_small && is_between_capitals)
		word->kind = WORD_JOIN; /* A e B */
	else if (word->kind == WORD_COUNT && word->index == 2 && before.kind == WORD_ARTICLE)
		word->kind = WORD_PAIR; /* les deux */
}

void words_add(struct words *words, struct span text, int options)
{
	uint8_t *plain = NULL;
	size_t first = words->count;
	/* This makes plain letters and digits of full-width and circled ones. */
	ssize_t len = text.len ? utf8proc_map((const uint8_t *)text.data, (ssize_t)text.len, &plain,
					      UTF8PROC_COMPOSE | UTF8PROC_COMPAT | UTF8PROC_IGNORE)
			       : 0;

	if (len > 0)
		tokenize(words, (struct span){ (const char *)plain, (size_t)len }, options);
	for (size_t at = first; at < words->count; at++)
		disambiguate(words, at);
	free(plain);
}
