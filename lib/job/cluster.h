#ifndef JOB_CLUSTER_H
#define JOB_CLUSTER_H
#include "run/run.h"
#include "stage/item_set.h"

/* Has a cluster make a run's calls: splits it into shards, and hands them to Slurm. */

/* Zeroed, they mean this machine. */
struct cluster_options {
	const char *on;
	int64_t shards;
	jv sbatch; /* a list of arguments */
	bool detach;
};

/* Fails if the options do not go together, or with `shard`, or if there is no Slurm. */
int cluster_check(const struct cluster_options *options, const char *shard, struct error *err);
/* Takes back whatever earlier jobs left in the run's directory. Refuses while they are queued. */
int cluster_reclaim(struct run *run, struct error *err);
/* Collects the shards' replies, even if Slurm does not answer. Refuses while jobs are queued. */
int cluster_collect(struct run *run, struct error *err);
/* Submits the jobs for a run that has begun. Frees *run, as they need its locks, and tells `note`
 * what it did. `repo` is as for repo_open. */
int cluster_start(struct run **run, const struct item_set *item_set,
		  const struct cluster_options *options, const char *repo, bool record,
		  void (*note)(const char *format, ...), struct error *err);
/* Waits for the jobs of the run with this metadata. A first SIGINT or SIGTERM cancels the shards.
 * It fails at a second, and at a SIGHUP, which leaves the jobs alone. */
int cluster_wait(jv meta, struct error *err);

/* Cancels the shards of the run in a directory. */
int cluster_cancel(const char *directory, struct error *err);
#endif
