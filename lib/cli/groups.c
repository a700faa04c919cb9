#include "cli/groups.h"

#include "job/job.h"

const struct cli_option cli_job_options[] = {
	{ CLI_OPTION("output", CLI_TEXT, struct job_options, output, "DIR",
		     "the run's directory (output/NAME_predictions/MODEL)"),
	  .letter = 'o' },
	{ CLI_OPTION("fresh", CLI_FLAG, struct job_options, fresh, NULL,
		     "record an unfinished run as it is, and start again") },
	{ CLI_OPTION("no-record", CLI_FLAG, struct job_options, no_record, NULL,
		     "make no commit") },
	{ CLI_OPTION("on", CLI_TEXT, struct job_options, cluster.on, "slurm",
		     "have a Slurm job array make the calls"),
	  .heading = "Slurm" },
	{ CLI_OPTION("shards", CLI_COUNT, struct job_options, cluster.shards, "N",
		     "how many jobs that array has"),
	  .field = { .min = 1, .max = 10000 } },
	{ CLI_OPTION("sbatch", CLI_LIST, struct job_options, cluster.sbatch, "OPTION",
		     "as --sbatch=--time=60; may be repeated") },
	{ CLI_OPTION("detach", CLI_FLAG, struct job_options, cluster.detach, NULL,
		     "do not wait for Slurm's jobs") },
	{ .name = "wait",
	  .type = CLI_UNUSED,
	  .help = "changes nothing: runs are in the foreground",
	  .heading = CLI_GENERAL_HEADING },
	{ .name = "poll-interval-sec", .type = CLI_UNUSED, .value = "N" },
	CLI_END,
};

const struct cli_option cli_repo_option[] = {
	{ .name = "repo",
	  .type = CLI_TEXT,
	  .value = "DIR",
	  .help = "the git repository (the enclosing one)",
	  .heading = CLI_GENERAL_HEADING },
	CLI_END,
};

const struct cli_option cli_json_option[] = {
	{ .name = "json", .type = CLI_FLAG, .help = "print JSON", .heading = CLI_GENERAL_HEADING },
	CLI_END,
};
