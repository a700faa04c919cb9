#ifndef RUN_SHARD_H
#define RUN_SHARD_H
#include "base/spool.h"

/* Runs that hold one share of a larger run's items. Every `meta` is a borrowed run_meta.json. */

/* The run's `selection.shard`, borrowed; absent or null for a whole run. */
jv run_shard(jv meta);
bool run_is_shard(jv meta);
/* How many of the whole run's items are this run's. */
int64_t run_share(jv meta);
/* Whether each item of that share has been answered and scored. */
bool run_share_is_done(jv meta, jv metrics);

/* Copies the replies, errors and judgements of `items` from one run directory to another. A reply
 * to any other item is left out if `partly`, and else refused. No reply is replaced by another. */
int run_copy_replies(const char *from, const char *to, struct spool *items, bool partly,
		     struct error *err);
#endif
