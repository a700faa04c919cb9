#ifndef VIEW_COMPARISON_H
#define VIEW_COMPARISON_H
#include "base/json.h"

/* Appends the result of compare_runs as printable text. Of the items that got worse, and of those
 * that got better, it lists at most `limit`. */
void comparison_describe(struct buf *out, jv comparison, int64_t limit);
/* The default of --limit. */
#define COMPARISON_LISTED 10
#endif
