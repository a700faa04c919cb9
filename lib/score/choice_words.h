#ifndef SCORE_CHOICE_WORDS_H
#define SCORE_CHOICE_WORDS_H
#include "base/text.h"

/* The words with which replies in the widely used languages choose an option, or do not. */
enum choice_word {
	WORD_ANSWER = 1 << 0,	      /* answer */
	WORD_OPTION = 1 << 1,	      /* option, letter */
	WORD_CORRECT = 1 << 2,	      /* correct, best */
	WORD_IS = 1 << 3,	      /* is, would be */
	WORD_WOULD = 1 << 4,	      /* those of them that suppose */
	WORD_MARK = 1 << 5,	      /* a colon or a dash */
	WORD_FILLER = 1 << 6,	      /* the, clearly, I think */
	WORD_CHOOSE = 1 << 7,	      /* I choose */
	WORD_IT_IS = 1 << 8,	      /* it is */
	WORD_SO = 1 << 9,	      /* so, therefore */
	WORD_BUT = 1 << 10,	      /* but, however */
	WORD_BECAUSE = 1 << 11,	      /* because, which */
	WORD_NOT = 1 << 12,	      /* not, neither */
	WORD_WRONG = 1 << 13,	      /* incorrect, tempting */
	WORD_IS_WRONG = 1 << 14,      /* what rejects the letter before it */
	WORD_OTHER = 1 << 15,	      /* another, previous: an answer that is not the reply's own */
	WORD_EACH = 1 << 16,	      /* each */
	WORD_IF = 1 << 17,	      /* if, otherwise */
	WORD_ONLY = 1 << 18,	      /* only, for: what limits "A is correct" */
	WORD_HEARSAY = 1 << 19,	      /* might think */
	WORD_RETRACT = 1 << 20,	      /* wait, on second thought */
	WORD_OR = 1 << 21,	      /* or */
	WORD_AND = 1 << 22,	      /* and */
	WORD_MAYBE = 1 << 23,	      /* maybe, also */
	WORD_CHOSEN = 1 << 24,	      /* "choose", in languages that put it last */
	WORD_AFTER_LETTER = 1 << 25,  /* what shows that "a" or "I" before it is a letter */
	WORD_AFTER_CAPITAL = 1 << 26, /* more that show it of "A" */
	WORD_THING = 1 << 27,	      /* statement, solution: an option only at times */
	WORD_ANY = (1 << 28) - 1,
};

/* Takes the longest word of those kinds off a text from choice_text. Returns its kinds, or 0. */
unsigned choice_take_word(struct span *text, unsigned kinds);
bool choice_starts(struct span text, unsigned kinds);
#endif
