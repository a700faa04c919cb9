#ifndef DATA_SHOTS_H
#define DATA_SHOTS_H
#include "base/json.h"

/* The rows that a task's `few_shot` shows as examples. `gathered` is the result of shots_gather. */

/* Reads the rows at `pin`, and sets *out to those that any item could need. */
int shots_gather(jv *out, jv task, jv pin, struct error *err);
/* Fails if there are too few examples for the row. */
int shots_check(jv gathered, jv row, struct error *err);
/* Sets *out to the list of examples for a row. Those that ask its own question are passed over, so
 * the list may be shorter than the task's `count`. */
int shots_pick(jv *out, jv gathered, jv row, struct error *err);
/* The number of examples that the task asks for. */
int64_t shots_wanted(jv gathered);
#endif
