#ifndef SCORE_CHARACTERS_H
#define SCORE_CHARACTERS_H
#include "base/text.h"

/* Unicode, as the scoring methods need it. */

/* Takes the first character off the text, which is not empty. */
int32_t character_take(struct span *text);
/* The text's first or last character; a newline if it is empty. */
int32_t character_first(struct span text);
int32_t character_last(struct span text);
/* Whether the test gives `wanted` for any character of the text. */
bool text_has_character(struct span text, bool (*test)(int32_t), bool wanted);
void character_add(struct buf *out, int32_t character);

bool character_is_space(int32_t character);
/* An accent, a vowel sign or the like, which belongs to the character before it. */
bool character_is_mark(int32_t character);
/* Whether it is of a script that puts no spaces between words, as Chinese and Thai do not. */
bool character_is_unspaced(int32_t character);
/* Whether a word that is next to it goes on: a letter, digit or mark, unless of a script that joins
 * one word to the next, as the unspaced ones and Korean do. */
bool character_continues_word(int32_t character);
/* The value of a decimal digit of any script; -1 for anything else. */
int character_digit(int32_t character);

/* Appends the text as utf8proc_map with these options has it, in linear time. */
void text_add_mapped(struct buf *out, struct span text, unsigned options);
/*
 * The text without the differences that cannot be seen: no characters of no width, a plain space
 * for every other kind, and accents composed (NFC). It is the text itself, or else it is in *room.
 */
struct span text_visible(struct buf *room, struct span text);
/* Whether a regular expression may be about those differences, and so has to see them. */
bool pattern_names_invisible(struct span source);
#endif
