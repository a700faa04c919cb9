#ifndef SCORE_SCAN_H
#define SCORE_SCAN_H
#include "base/text.h"

/* Steps through a reply byte by byte, from either end. Words match in either ASCII case. */

/* The text's first byte, and the byte `back` places before its last; a newline if there is none. */
int first_byte(struct span text);
int last_byte(struct span text, size_t back);
bool byte_among(int byte, const char *among);
bool is_ascii(struct span text);

/* These take bytes of the set off the start or the end of the text. */
void take_bytes(struct span *text, const char *among);
void drop_bytes(struct span *text, const char *among);

/* These take a word off the text if it is there. Lists are NULL-terminated. */
bool take_any(struct span *text, const char *const *words);
bool drop_ending(struct span *text, const char *ending);
bool drop_any(struct span *text, const char *const *endings);
/* Takes one of the words off the end, unless it is only the end of a longer word. */
bool drop_word(struct span *text, const char *const *words);
#endif
