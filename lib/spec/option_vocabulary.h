#ifndef SPEC_OPTION_VOCABULARY_H
#define SPEC_OPTION_VOCABULARY_H
#include "spec/option_words.h"

/* The bytes of the longest entry in a script that is written without spaces. */
#define VOCABULARY_LONGEST 24

/* Sets the kind and index of *word, if the lower-case text is a known word. */
bool vocabulary_find(struct word *word, struct span text);
#endif
