#ifndef SCORE_WORDS_H
#define SCORE_WORDS_H
#include "base/text.h"

/* Vocabularies: finding which of many words and phrases a text starts with. */

/* Words of one kind, in lower case, with | between them. One that ends in ~ takes any ending. */
struct word_list {
	unsigned kind; /* bits */
	const char *words;
};

/* Only `lists`, which ends with a row of zeros, is set at first. It is indexed when first used. */
struct vocabulary {
	const struct word_list *lists;
	struct word_node *nodes;
	size_t count, capacity;
};

/*
 * Takes the longest word of any of those kinds that stands whole at the start of the text. The case
 * of ASCII letters does not count. Returns all the kinds that the word is of, or 0 if there is
 * none.
 */
unsigned words_take(struct span *text, struct vocabulary *vocabulary, unsigned kinds);
#endif
