#include "cli/gate.h"
#include "cli/groups.h"
#include "cli/job.h"
#include "evaluation/verbs.h"
#include "job/rerun.h"

static struct rerun_options asked;

const struct cli_option replay_options[] = {
	{ CLI_SETS("name", CLI_TEXT, asked.name, "NAME", "the new run's name (that of RUN)") },
	CLI_END,
};

const struct cli_option retry_options[] = {
	{ CLI_SETS("failed", CLI_FLAG, asked.failed, NULL,
		   "its wrong answers too; the run then says so") },
	CLI_END,
};

const struct cli_group rerun_groups[] = {
	{ cli_model_options, &asked.flags },
	{ cli_judge_option, &asked.flags },
	{ cli_job_options, &asked.job },
	{ cli_gate_options, &asked.job.gate },
	{ .options = NULL },
};

static void report_nothing_to_retry(struct verb *verb, struct job_result *result)
{
	bool any_wrong = json_get_count(json_get(result->run, "metrics"), "failed") > 0;

	cli_note(any_wrong && !asked.failed
			 ? "nothing to retry: the run has no errors. --failed asks again for its "
			   "wrong answers"
			 : "nothing to retry: the run has neither errors nor wrong answers");
	verb->value = jv_copy(result->run);
	job_result_release(result);
}

static int rerun(struct verb *verb, const char *run, bool replays, struct error *err)
{
	struct job_result result;

	asked.run = run;
	asked.repo = verb->options.repo;

	int got = (replays ? evaluation_replay : evaluation_retry)(&result, &asked,
								   cli_job_observer, err);

	jv_free(asked.flags);
	if (got > 0)
		report_nothing_to_retry(verb, &result);
	else if (got == 0)
		verb->status = cli_job_finish(&result, verb->json);
	return got;
}

int cmd_replay(struct verb *verb, char **args, struct error *err)
{
	return rerun(verb, args[0], true, err);
}

int cmd_retry(struct verb *verb, char **args, struct error *err)
{
	return rerun(verb, args[0], false, err);
}
