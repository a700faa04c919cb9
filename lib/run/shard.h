#ifndef RUN_SHARD_H
#define RUN_SHARD_H
#include "base/json.h"

/* Runs that hold one share of a larger run's items. These take a run's metadata or summary. */

/* Where a run that is given to Slurm keeps its shards: shard I has its records in I.jsonl, ready
 * for predict, and its run in I. */
#define SHARDS_FOLDER "slurm-shards"

/* The run's `selection.shard`; absent or null for a whole run. */
borrowed_jv run_shard(jv meta);
bool run_is_shard(jv meta);
/* How many of the whole run's items are this run's. */
int64_t run_share(jv meta);
/* Whether each item of that share has been answered and scored. */
bool run_share_is_done(jv meta, jv metrics);
#endif
