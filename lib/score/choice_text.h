#ifndef SCORE_CHOICE_TEXT_H
#define SCORE_CHOICE_TEXT_H
#include "base/text.h"

/*
 * The reply in the form in which its choice is looked for: ordinary letters and punctuation for
 * full-width, circled and bold ones, lower case beyond ASCII, and a Latin capital for a letter of
 * another script that stands for an option, as Б and ب do for B. It is in *room, or is the text.
 */
struct span choice_text(struct buf *room, struct span text);
#endif
