#ifndef CHECK_VERIFY_ROWS_H
#define CHECK_VERIFY_ROWS_H
#include "run/run.h"

/*
 * Checks that a run's items are the ones that its selection gives from the rows stored in its
 * tasks' folders, which must be in the cache. Nothing is fetched, so items whose rows lie elsewhere
 * are left unchecked.
 *
 * Adds to the object *checked: `rows`, the items that were confirmed; `rows_differing`, those that
 * differ in a run that can honestly have such; and `rows_unchecked`, why any others were
 * not looked at. Fails if the items are not those.
 */
int verify_rows(jv *checked, const struct run *run, struct error *err);
/* For a run whose items came from a pipe, where a filter may have edited their rows: records that
 * it did, as `rows_edited`, so that `verify` reports the edits and does not take them for forgery.
 */
int verify_note_edited_rows(struct run *run, struct error *err);
#endif
