#ifndef SCORE_CHOICE_LETTER_H
#define SCORE_CHOICE_LETTER_H
#include "base/json.h"

/* An option's letter in a reply, and what the words right after it make of it. All text here is as
 * choice_text leaves it. */

#define ALPHABET "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
/* What several letters give that are offered together. */
#define HEDGED '?'

/* What an item has to choose from. */
struct options {
	const char *letters;
	borrowed_jv texts; /* absent if they are not known */
};

/* One place at which a reply names an option. */
struct mention {
	int letter;    /* in upper case, or HEDGED */
	bool enclosed; /* as in (B), B) and **B** */
	bool capital;
	struct span after; /* the rest of the reply, after the option's own text if that follows */
};

/* The letters of the record's own options, unless the check names others. */
const char *choice_letters(char room[static sizeof(ALPHABET)], jv check, jv record);
/* Says that a target is no letter. Always -1. */
int choice_refuse_target(struct span target, struct error *err);

/* Reads a mention from the start of the text, with its decoration and a word such as "option". */
bool mention_read(struct mention *out, struct span text, const struct options *options);
/* Whether "is wrong" or the like comes next. */
bool mention_is_rejected(const struct mention *mention);
/* Whether nothing but a reason or the option's text in brackets follows it in its sentence. */
bool mention_ends_clause(const struct mention *mention);

/* What a line says of the option whose letter it starts with. */
enum label {
	LABEL_NONE,
	LABEL_PLAIN, /* B) four */
	LABEL_ALONE,
	LABEL_REJECTED, /* B) four is wrong */
	LABEL_AFFIRMED, /* B) four - correct */
};

/* Reads the line at the start of the text, and sets *letter. */
enum label label_read(int *letter, struct span text, const struct options *options);

/* Takes spaces and the marks of emphasis, but no line end. */
void choice_skip_spaces(struct span *text);
/* Takes a word, or else one character. */
void choice_skip_word(struct span *text);
/* Whether the text starts with the end of a sentence or of a line, or is empty. */
bool choice_ends_sentence(struct span text);
#endif
