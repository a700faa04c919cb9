#include "cli/groups.h"
#include "stage/evaluation_args.h"

const struct cli_option cli_evaluation_options[] = {
	{ CLI_OPTION("task", CLI_LIST, struct evaluation_args, tasks, "REF",
		     "a task's name or ./path; may be repeated"),
	  .letter = 't' },
	{ CLI_OPTION("task-set", CLI_LIST, struct evaluation_args, task_sets, "REF",
		     "a set of tasks, in place of --task") },
	{ CLI_OPTION("file", CLI_TEXT, struct evaluation_args, file, "FILE",
		     "an evaluation.yaml, or its directory"),
	  .letter = 'f' },
	{ CLI_OPTION("dataset", CLI_TEXT, struct evaluation_args, dataset, "FILE",
		     "rows to use in place of the task's source") },
	{ CLI_OPTION("name", CLI_TEXT, struct evaluation_args, name, "NAME",
		     "the evaluation's name"),
	  .heading = CLI_TASKS_HEADING },
	{ CLI_OPTION("dataset-split", CLI_TEXT, struct evaluation_args, dataset_split, "NAME",
		     "a split in place of the task's") },
	{ CLI_OPTION("dataset-revision", CLI_TEXT, struct evaluation_args, dataset_revision, "REF",
		     "a branch, tag or commit of the task's dataset") },
	{ CLI_OPTION("org", CLI_TEXT, struct evaluation_args, org, "ORG",
		     "resolve names as this org (git config assay.org)") },
	{ CLI_OPTION("at", CLI_TEXT, struct evaluation_args, at, "REV",
		     "read the registry as it was at this commit") },
	{ CLI_OPTION("strict", CLI_FLAG, struct evaluation_args, strict, NULL,
		     "refuse an unfilled placeholder or a skipped member") },
	CLI_END,
};
