#include "cli/gate.h"
#include "cli/groups.h"
#include "cli/job.h"
#include "evaluation/verbs.h"
#include "job/again.h"

static int conclude_idle(struct job_result *result, const struct again *asked, bool json)
{
	bool any_wrong = json_get_count(json_get(result->run, "metrics"), "failed") > 0;
	struct error err;

	cli_note(any_wrong && !asked->failed
			 ? "nothing to retry: the run has no errors. --failed asks again for its "
			   "wrong answers"
			 : "nothing to retry: the run has neither errors nor wrong answers");

	int status = json && cli_print_json(result->run, &err) < 0 ? cli_refuse(&err) : EXIT_DONE;

	job_result_release(result);
	return status;
}

static int
run(int argc, char **argv, const struct cli_command *command, const struct cli_option *own,
    int (*work)(struct job_result *, const struct again *, struct job_observer, struct error *))
{
	static struct again asked;
	bool json = false;
	const struct cli_group groups[] = {
		{ own, &asked },
		{ cli_model_options, &asked.flags },
		{ cli_judge_option, &asked.flags },
		{ cli_job_options, &asked.job },
		{ cli_gate_options, &asked.job.gate },
		{ cli_repo_option, (void *)&asked.repo },
		{ cli_json_option, &json },
		{ .options = NULL },
	};
	struct job_result result;
	struct error err;

	cli_parse(argc, argv, command, groups);
	asked.run = argv[0];

	int got = work(&result, &asked, cli_job_observer, &err);

	jv_free(asked.flags);
	if (got < 0)
		return cli_refuse(&err);
	return got ? conclude_idle(&result, &asked, json) : cli_job_finish(&result, json);
}

int cli_evaluation_replay(int argc, char **argv)
{
	static const struct cli_command command = {
		"evaluation replay", "RUN [options]",
		"Run all of a run's snapshot again as a new run, on the same model or another.", 1,
		1
	};
	static const struct cli_option options[] = {
		{ CLI_OPTION("name", CLI_TEXT, struct again, name, "NAME",
			     "the new run's name (that of RUN)") },
		CLI_END,
	};

	return run(argc, argv, &command, options, evaluation_replay);
}

int cli_evaluation_retry(int argc, char **argv)
{
	static const struct cli_command command = {
		"evaluation retry", "RUN [options]",
		"Ask again, from a run's snapshot, for its items that are in error or missing.", 1,
		1
	};
	static const struct cli_option options[] = {
		{ CLI_OPTION("failed", CLI_FLAG, struct again, failed, NULL,
			     "its wrong answers too; the run then says so") },
		CLI_END,
	};

	return run(argc, argv, &command, options, evaluation_retry);
}
