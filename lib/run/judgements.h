#ifndef RUN_JUDGEMENTS_H
#define RUN_JUDGEMENTS_H
#include "base/json.h"

/* The files of a run directory that each hold the judges' replies about one item, as one line:
 * {index, judgements: [{digest, model, output, ...}]}. A file that was cut off counts as missing.
 */

/* Borrows line, and stores it whole or not at all. */
int judgements_save(const char *directory, jv line, struct error *err);
/* Stores a line with a reply that has just been paid for, as reply_save_paid does. */
int judgements_save_paid(const char *directory, jv line, struct error *err);
/* Returns 1 and the item's line, or 0 if it has none. */
int judgements_read(jv *out, const char *directory, int64_t index, struct error *err);
#endif
