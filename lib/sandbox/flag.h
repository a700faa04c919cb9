#ifndef SANDBOX_FLAG_H
#define SANDBOX_FLAG_H
#include "base/json.h"

/* Whether an agent has found the flag. `shown` is a record's `sandbox`, whose `flag` has a
 * `text`. */

/* Returns 1 if the flag is right, and 0 if it is wrong. */
int flag_is_right(jv rule, jv row, jv shown, struct error *err);
/* Compares the flag now, and returns the verdict to store as its `checked`. flag_is_right uses that
 * once secrets have been blanked out of `shown`. Absent if the rule's flag cannot be known. */
jv flag_check_now(jv rule, jv row, jv shown);
#endif
