#ifndef VIEW_SAMPLE_H
#define VIEW_SAMPLE_H
#include "base/json.h"

/* A run's items, for people to read. What is appended is safe to print. */

/* A table whose columns have set widths, so that it can be written a line at a time. */
void sample_heading(struct buf *out);
void sample_line(struct buf *out, jv item);
/* All of one item: prompt, reply, target and verdict. */
void sample_in_full(struct buf *out, jv item);
/* An item as lists of [label, text]: its short facts, and its long texts in the order they
 * arose. */
jv sample_facts(jv item);
jv sample_sections(jv item);
/* What was scored or, if nothing was, why. */
jv sample_answer(jv item);

/* The item's conversation: {run_id, index, status, ..., messages}, each message with its `seq`.
 * For an item without an agent it is the prompt and the reply. */
jv sample_transcript(jv item);
#endif
