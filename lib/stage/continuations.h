#ifndef STAGE_CONTINUATIONS_H
#define STAGE_CONTINUATIONS_H
#include "base/json.h"

/* What a likelihood task's `continuation` makes of a row. */

/* Returns the values with `option` and `option_letter` set to those of one of the `options`. */
jv continuations_values(jv values, jv options, int place);

/* Sets *out to the list of {text, context, rolling}: one for each of the `options`, which may be
 * absent, or those that the row brings. Only the row's have a `context`. Placeholders that stay
 * unfilled are added to *unfilled. */
int continuations_fill(jv *out, jv task, jv values, jv options, jv *unfilled, struct error *err);
#endif
