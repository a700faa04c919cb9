#ifndef VIEW_SUMMARY_H
#define VIEW_SUMMARY_H
#include "base/json.h"
#include "stage/predict.h"

/* A stored run, for people to read. */

/* Appends printable text. `calls` is what this process did, or NULL for a run that is only read. */
void summary_of_run(struct buf *out, jv run, const struct predict_progress *calls);
/* Appends the members of the run's set that were skipped, if any were. */
void summary_of_skipped(struct buf *out, jv run);

/* The summary for publishing, as a list of [label, text]. An empty label continues the line before.
 * It names no endpoint and no directory. */
jv summary_lines(jv run);
/* Says which rows ran; nothing if all did. */
void summary_selection(struct buf *out, jv run);
#endif
