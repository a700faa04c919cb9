#ifndef SPEC_CHOICES_H
#define SPEC_CHOICES_H
#include "base/json.h"

/* A row's options, as its task's `options` block describes them. */

/* Sets *out to the list of the options' texts, in the row's order. */
int choices_texts(jv *out, jv task, jv row, struct error *err);

/*
 * Letters the options. Sets *out to {texts, lines, letters}: the options in the order shown,
 * "A. text" for each, and the letters of those that are right, if the block says which. It also
 * has `held` if a shuffle had to leave some in place. `shown` is one more template that is filled
 * from the row, such as an example's answer, or absent.
 */
int choices_letter(jv *out, jv task, jv row, jv shown, struct error *err);

/* What an option is shown with: its letter, or its number from 1 if there are more than 26. */
jv choices_label(int place, int count);

/* The letter or number in an answer key such as " C", "(C)", "C." or "1.0". */
struct span choices_bare_key(jv task, struct span key);
/* The number that the row's `answer_index` holds, as it is written; -1 for a letter or none. */
int64_t choices_key_number(jv task, jv row);
/* With this many numbered keys and no 0 among them, the keys probably count from 1. */
#define MANY_NUMBERED_KEYS 12
#endif
