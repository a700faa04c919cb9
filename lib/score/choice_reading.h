#ifndef SCORE_CHOICE_READING_H
#define SCORE_CHOICE_READING_H
#include "score/choice_letter.h"

/* The one letter that a reply settles on; 0 if there is none. It is as choice_text leaves it. */
int choice_read(struct span reply, const struct options *options);
#endif
