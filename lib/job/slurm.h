#ifndef JOB_SLURM_H
#define JOB_SLURM_H
#include "run/slurm_queue.h"

/* A split run's jobs on Slurm: an array for the shards, and one that merges and records. */

struct slurm_run {
	const char *directory, *run_id;
	const char *repo; /* the path that --repo gave, or NULL */
	bool record;
	int64_t shards;
	borrowed_jv options; /* a list of further arguments for sbatch */
};

/*
 * Submits the jobs held back, since the run's locks are still the caller's. Sets *out to the
 * array's id, for slurm_release.
 */
int slurm_submit(int64_t *out, const struct slurm_run *run, struct error *err);
int slurm_release(int64_t array, struct error *err);
/* Cancels the shards. What they have is still merged and recorded. */
int slurm_cancel(const char *run_id, struct error *err);
/*
 * Waits for all the jobs to end. A first SIGINT or SIGTERM cancels the shards. It fails at a
 * second, and at a SIGHUP, which leaves the jobs alone.
 */
int slurm_wait(const char *run_id, struct error *err);
#endif
