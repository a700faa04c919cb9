#include "run/slurm_queue.h"

#include <stdlib.h>
#include <string.h>

#include "base/child.h"
#include "base/file.h"
#include "run/shard.h"
#include "run/workdir.h"

int slurm_check(struct error *err)
{
	static const char *const programs[] = { "sbatch", "squeue", "scancel", "scontrol" };
	char *path;

	for (size_t i = 0; i < ARRAY_SIZE(programs); i++) {
		if (child_find_program(&path, programs[i], err) < 0) {
			error_format(err, "--on slurm needs '%s', which is not on PATH",
				     programs[i]);
			return error_hint(err, "run it on a cluster's login node, or use --shard");
		}
		free(path);
	}
	return 0;
}

/* Slurm's programs do not see the user's defaults that would
 * hide the run's jobs from squeue and scancel, make sbatch wait, or make the merge an array. */
int slurm_command(struct buf *output, owned_jv words, struct span input, struct error *err)
{
	static const char *const hidden[] = { "SQUEUE_", "SCANCEL_",
					      "SBATCH_WAIT=", "SBATCH_ARRAY_INX=", NULL };
	char **environment = child_environment_without(hidden);
	int result = child_run_in(output, words, environment, input, err);

	free((void *)environment);
	return result;
}

int slurm_is_queued(const char *id, struct error *err)
{
	struct buf jobs = BUF_INIT;
	int got = slurm_command(&jobs,
				JV_ARRAY(jv_string("squeue"), jv_string("--noheader"),
					 jv_string("--all"), jv_string("--format=%i"),
					 jv_string_fmt("--name=assay-%s,assay-%s-merge", id, id)),
				span_of(""), err);

	if (got == 0)
		got = span_trim(span_of_buf(&jobs)).len > 0;
	buf_release(&jobs);
	return got;
}

int slurm_has_other_jobs(const char *id, struct error *err)
{
	const char *job = getenv("SLURM_JOB_NAME");
	char *merge = xformat("assay-%s-merge", id);
	bool is_merging = job && strcmp(job, merge) == 0;

	free(merge);
	return is_merging || slurm_check(err) < 0 ? 0 : slurm_is_queued(id, err);
}

/* Slurm is asked only about a run that was given to it and has not been recorded since. */
bool slurm_is_at_work(const char *directory)
{
	jv meta = jv_invalid();
	int queued = 0;

	if (run_is_unrecorded(directory) && file_exists_in(directory, SLURM_LOG_FOLDER) &&
	    run_read_meta(&meta, directory, ERROR_IGNORED) == 0)
		queued = slurm_has_other_jobs(json_get_text(meta, "run_id", ""), ERROR_IGNORED);
	jv_free(meta);
	/* A controller that does not answer for a while has not ended the shards. */
	return queued > 0 || (queued < 0 && file_exists_in(directory, SHARDS_FOLDER));
}
