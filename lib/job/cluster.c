#include "job/cluster.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "job/shard_split.h"
#include "job/slurm.h"
#include "run/shard.h"
#include "run/slurm_queue.h"

int cluster_check(const struct cluster_options *options, const char *shard, struct error *err)
{
	if (!options->on && !options->shards && !options->detach && !json_length(options->sbatch))
		return 0;
	if (!options->on)
		error_format(err, "--shards, --sbatch and --detach go with --on slurm");
	else if (strcmp(options->on, "slurm") != 0)
		error_format(err, "--on: '%s' is not 'slurm'", options->on);
	else if (shard)
		error_format(err, "--on slurm makes the shards itself, and so takes no --shard");
	else if (!options->shards)
		error_format(err, "--on slurm needs --shards N");
	else
		return slurm_check(err);
	return error_hint(err, "pass --on slurm --shards N, or run each --shard I/N yourself");
}

static int refuse_queued(const struct run *run, struct error *err)
{
	error_format(err, "the run in '%s' still has jobs in Slurm's queue", run_directory(run));
	return error_hint(err, "'assay evaluation wait' waits for them, and 'assay evaluation "
			       "cancel' ends them");
}

int cluster_collect(struct run *run, struct error *err)
{
	return slurm_has_other_jobs(run_id(run), err) > 0 ? refuse_queued(run, err)
							  : shards_collect(run, err);
}

int cluster_reclaim(struct run *run, struct error *err)
{
	if (!jv_is_valid(run_meta(run)) || !file_exists_in(run_directory(run), SHARDS_FOLDER))
		return 0;

	int queued = slurm_has_other_jobs(run_id(run), err);

	if (queued < 0)
		return error_hint(
			err, "if the run's jobs have ended, first run: assay merge --output '%s'",
			run_directory(run));
	return queued ? refuse_queued(run, err) : shards_collect(run, err);
}

int cluster_start(struct run **run, const struct item_set *item_set,
		  const struct cluster_options *options, const char *repo, bool record,
		  void (*note)(const char *message), struct error *err)
{
	int64_t items = spool_count(item_set->items), array = 0;
	char *directory = xstrdup(run_directory(*run));
	char *id = xstrdup(json_get_text(run_meta(*run), "run_id", ""));
	const struct slurm_run jobs = {
		.directory = directory,
		.run_id = id,
		.repo = repo,
		.record = record,
		.shards = options->shards < items ? options->shards : items,
		.options = options->sbatch,
	};
	int result = shards_split(*run, item_set, jobs.shards, err) < 0
			     ? -1
			     : slurm_submit(&array, &jobs, err);

	run_free(*run);
	*run = NULL;
	if (result == 0 && (result = slurm_release(array, err)) < 0)
		slurm_cancel(id, ERROR_IGNORED);
	if (result == 0) {
		char *message = xformat("Slurm job %lld runs %lld shards, and another then merges "
					"them; their logs are in %s/" SLURM_LOG_FOLDER,
					(long long)array, (long long)jobs.shards, directory);

		note(message);
		free(message);
	}
	free(id);
	free(directory);
	return result;
}

int cluster_wait(jv meta, struct error *err)
{
	if (slurm_wait(json_get_text(meta, "run_id", ""), err) == 0)
		return 0;
	return error_hint(err, "the jobs go on, and the last of them records the run");
}

int cluster_cancel(const char *directory, struct error *err)
{
	jv meta = jv_invalid();
	int result = run_read_meta(&meta, directory, err);

	if (result == 0)
		result = slurm_cancel(json_get_text(meta, "run_id", ""), err);
	jv_free(meta);
	return result;
}
