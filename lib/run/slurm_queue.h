#ifndef RUN_SLURM_QUEUE_H
#define RUN_SLURM_QUEUE_H
#include "base/json.h"

/* Asks Slurm whether it is at work on a run, which then counts as running though nobody holds it.
 */

#define SLURM_LOG_FOLDER "slurm-logs"

/* Fails unless Slurm's programs are there. */
int slurm_check(struct error *err);
/* Runs one of them with `input`, and appends what it prints to `output`, which may be NULL. */
int slurm_command(struct buf *output, owned_jv words, struct span input, struct error *err);
/* Returns 1 if one of the run's jobs is waiting or running. */
int slurm_is_queued(const char *id, struct error *err);
/* As slurm_is_queued, but returns 0 inside the job that merges the run, and where there is no
 * Slurm. */
int slurm_has_other_jobs(const char *id, struct error *err);
bool slurm_is_at_work(const char *directory);
#endif
