#ifndef JOB_MERGE_H
#define JOB_MERGE_H
#include "base/json.h"

/*
 * Makes one scored run in `output` of the shards in the list of `directories`, and sets *out to its
 * summary. The shards are only read. Another run in `output` is refused or, if
 * `fresh`, moved to earlier/RUN_ID.
 */
int merge_shards(jv *out, jv directories, const char *output, bool fresh, struct error *err);
/* The same for the shards that were split from the run in `output`, however far they came. */
int merge_split(jv *out, const char *output, struct error *err);
#endif
