#include "job/create.h"
#include "cli/gate.h"
#include "cli/groups.h"
#include "cli/job.h"
#include "evaluation/verbs.h"

/* Options of Dreadnode's `dn` that mean nothing here. They are ignored or refused, as the
 * manifest's keys of the same names are. */
static const struct cli_option foreign_options[] = {
	{ .name = "cleanup-policy", .type = CLI_IGNORED, .value = "POLICY" },
	{ .name = "engine", .type = CLI_IGNORED, .value = "NAME" },
	{ .name = "runtime-id", .type = CLI_IGNORED, .value = "ID" },
	{ .name = "env-model", .type = CLI_IGNORED, .value = "ROLE=ID" },
	{ .name = "egress", .type = CLI_IGNORED, .value = "HOST" },
	{ .name = "timeout-sec", .type = CLI_IGNORED, .value = "N" },
	{ .name = "project", .type = CLI_IGNORED, .value = "NAME" },
	{ .name = "project-id", .type = CLI_IGNORED, .value = "ID" },
	{ .name = "capability",
	  .type = CLI_MEMBER,
	  .value = "NAME",
	  .field = { .key = "capability", .kind = FIELD_REFUSED, .hint = MANIFEST_NO_CAPABILITY } },
	CLI_END,
};

int cli_evaluation_create(int argc, char **argv)
{
	static const struct cli_command command = {
		"evaluation create", "[NAME] [options]",
		"Run an evaluation, score it and commit it. An unfinished run is resumed.", 0, 1
	};
	static struct creation creation;
	bool json = false;
	const struct cli_group groups[] = {
		{ cli_evaluation_options, &creation.args },
		{ cli_expand_options, &creation.expand },
		{ cli_model_options, &creation.args.flags },
		{ cli_judge_option, &creation.args.flags },
		{ cli_job_options, &creation.job },
		{ cli_gate_options, &creation.job.gate },
		{ cli_repo_option, (void *)&creation.args.repo },
		{ cli_json_option, &json },
		{ foreign_options, &creation.args.flags },
		{ .options = NULL },
	};
	struct job_result result;
	struct error err;

	if (cli_parse(argc, argv, &command, groups))
		creation.args.name = argv[0];

	int status = evaluation_create(&result, &creation, cli_job_observer, &err) < 0
			     ? cli_refuse(&err)
			     : cli_job_finish(&result, json);

	evaluation_args_release(&creation.args);
	return status;
}
