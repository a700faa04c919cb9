#ifndef JOB_SHARD_SPLIT_H
#define JOB_SHARD_SPLIT_H
#include "run/run.h"
#include "stage/item_set.h"

/* Splits a run that has begun into shards for other machines, in SHARDS_FOLDER, and collects their
 * replies. The caller holds both of the run's locks. */

/* Each shard gets the replies that its items have already, and its part of the limits. */
int shards_split(const struct run *run, const struct item_set *item_set, int64_t count,
		 struct error *err);
/* Copies one shard's replies into the run, whose items are `items`. */
int shard_collect_one(struct run *run, const struct run *shard, struct spool *items,
		      struct error *err);
/* Moves whatever the shards have into the run, and removes them. Refuses one that is at work. */
int shards_collect(struct run *run, struct error *err);
/* Fails while the run is split, since its replies may be with the shards. One lock will do. */
int shards_check_collected(const struct run *run, struct error *err);
#endif
