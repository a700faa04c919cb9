#include <string.h>

#include "check/doctor.h"
#include "cli/groups.h"

static const struct cli_option model_options[] = {
	{ "player", CLI_MEMBER, .value = "NAME", .help = "call this player once",
	  .field = { .key = "player" } },
	{ "provider", CLI_MEMBER, .value = "NAME", .help = "another provider for the player",
	  .field = { .key = "provider" } },
	{ "model", CLI_MEMBER, .value = "MODEL", .help = "call this model once", .letter = 'm',
	  .field = { .key = "model" } },
	CLI_END,
};

static void add_finding(struct buf *out, jv finding)
{
	buf_format(out, "%-9s%-12s", json_get_text(finding, "status", ""),
		   json_get_text(finding, "check", ""));
	text_add_printable(out, json_span(json_get(finding, "message")));
	if (json_given(json_get(finding, "hint"))) {
		buf_format(out, "\n%21s", "hint: ");
		text_add_printable(out, json_span(json_get(finding, "hint")));
	}
	buf_add_char(out, '\n');
}

int main(int argc, char **argv)
{
	static const struct cli_command command = {
		"doctor", "[--player NAME] [options]",
		"Check the set-up, and say how to fix each fault.", 0, 0
	};
	jv flags = jv_object(), finding;
	const char *repo = NULL;
	bool json = false;
	const struct cli_group groups[] = {
		{ model_options, &flags },
		{ cli_repo_option, (void *)&repo },
		{ cli_json_option, &json },
		{ .options = NULL },
	};
	struct buf text = BUF_INIT;
	int status = EXIT_DONE;

	cli_parse(argc, argv, &command, groups);

	jv findings = doctor_examine(repo, flags);

	json_each(findings, i, finding) {
		bool is_fault = strcmp(json_get_text(finding, "status", ""), "fault") == 0;

		status = is_fault ? EXIT_CHECK_FAILED : status;
		if (is_fault || !cli_quiet)
			add_finding(&text, finding);
	}
	status = cli_print_result(json, findings, &text, status);
	jv_free(findings);
	jv_free(flags);
	return status;
}
