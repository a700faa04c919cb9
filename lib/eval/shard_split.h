#ifndef EVAL_SHARD_SPLIT_H
#define EVAL_SHARD_SPLIT_H
#include "run/run.h"
#include "stage/item_set.h"

/*
 * Deals a run that has begun into shards for other machines, and gathers their replies again.
 * Shard I has its records in SHARDS_FOLDER/I.jsonl, ready for predict, and its run in
 * SHARDS_FOLDER/I. The caller holds both of the run's locks.
 */

#define SHARDS_FOLDER "slurm-shards"

/* Each shard gets the replies that its items have already, and its part of the limits. */
int shards_split(const struct run *run, const struct item_set *item_set, int64_t count,
		 struct error *err);
/* Moves whatever the shards have into the run, and removes them. Refuses one that is at work. */
int shards_collect(struct run *run, struct error *err);
/* Fails while the run is dealt, since its replies may be with the shards. One lock will do. */
int shards_check_collected(const struct run *run, struct error *err);
#endif
