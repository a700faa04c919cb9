#ifndef SPEC_OPTION_WORDS_H
#define SPEC_OPTION_WORDS_H
#include "base/text.h"

/* Cuts an option or a question into words, and knows those that are used to speak of options. */

enum word_kind {
	WORD_UNKNOWN, /* any other word, number or symbol */
	WORD_STOP,    /* . : ? ! */
	WORD_COMMA,   /* also a sign between capital letters, as in A+B */
	WORD_JOIN,    /* and, or */
	WORD_RANGE,   /* to, through */
	WORD_ARTICLE, /* the */
	WORD_FILLER,  /* of, is, correct */
	WORD_NOUN,    /* option, answer */
	WORD_ALL,     /* all, none */
	WORD_PAIR,    /* both, neither */
	WORD_COUNT,   /* two, three */
	WORD_PLACE,   /* above, previous */
	WORD_THESE,   /* these, listed */
	/* Labels, which have an index. */
	WORD_LETTER,
	WORD_NUMBER,
	WORD_ORDINAL,
};

/* The index of the ordinal "last". */
#define WORD_LAST (-1)

struct word {
	enum word_kind kind;
	int index;	   /* of the option that a label would name, from 0 */
	bool is_small;	   /* a lower-case letter */
	bool is_bracketed; /* a closing bracket follows */
	bool is_spaced;	   /* white space comes before it */
	char sign;	   /* '+', '-' or '/', if it is one */
};

struct words {
	struct word *list; /* for the caller to free */
	size_t count, capacity;
};

/* Appends the words of UTF-8 text. Numbers and small letters are labels only if they could name
 * one of so many options. */
void words_add(struct words *words, struct span text, int options);
/* The word at a place. Before the first and after the last there is a WORD_STOP. */
struct word words_at(const struct words *words, size_t at);
#endif
