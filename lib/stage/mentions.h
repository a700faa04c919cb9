#ifndef STAGE_MENTIONS_H
#define STAGE_MENTIONS_H
#include "base/json.h"

/*
 * Finds which files of a folder a text names. It is a guess from words, since a script can open
 * any file, and it errs towards naming too many. Sets of files are objects whose keys are paths.
 */
struct mentions;

/* `all` is the folder's files, and `sought` those that are looked for. Both must outlive it. */
struct mentions *mentions_new(jv all, jv sought);
/*
 * Adds to *found each sought file that the text names by its path or its file name. If `is_code`,
 * a directory, a pattern such as case_*.txt or case_$n.txt, and a module's name count too.
 */
void mentions_find(jv *found, const struct mentions *self, struct span text, bool is_code);
void mentions_free(struct mentions *self);

/* Whether the file, of which `text` is the start, is a program's source or a makefile. */
bool mentions_is_code(const char *path, struct span text);
#endif
