#ifndef SPEC_SECRET_SHAPE_H
#define SPEC_SECRET_SHAPE_H
#include "base/json.h"

/* Guesses from a name and a value whether the value is a real key or password. */

/* Whether it is made only of the words that people put where a server wants no key, or of one
 * character repeated, as in "sk-xxxxxxxx". */
bool secret_is_stand_in(const char *value);
/* Whether it is no stand-in, and is too long to turn up in an honest file by chance. */
bool secret_is_plausible(const char *value);
/* Whether the value is plausible and the name, in upper case, ends as a secret's usually does. */
bool secret_is_named(const char *name, const char *value);
/* Whether a key of a YAML file, or any key below it, seems to be set to a secret. */
bool secret_is_in_setting(const char *key, jv value);
#endif
