#ifndef SCORE_FIELDS_H
#define SCORE_FIELDS_H
/*
 * A release may add fields, and an older run must still verify without them; a run from which a
 * figure was removed must not. So every run must have the first release's fields, and its metrics
 * name under `added` the further ones that it was written with.
 */
#include "base/json.h"

/* Sets `added`, if the metrics have any field that the first release lacked. */
void fields_note_added(jv *metrics);
/*
 * `fresh` without the fields that the writer of `stored` did not know of. `kind` is "metrics",
 * "verdict" or "item".
 */
jv fields_as_stored(const char *kind, jv fresh, jv stored);
#endif
