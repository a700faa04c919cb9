#include "check/doctor.h"
#include "cli/verb.h"
#include "view/facts.h"

static jv flags;

static const struct cli_option model_options[] = {
	{ CLI_SETS("player", CLI_MEMBER, flags, "NAME", "call this player once"),
	  .field = { .key = "player" } },
	{ CLI_SETS("provider", CLI_MEMBER, flags, "NAME", "another provider for the player"),
	  .field = { .key = "provider" } },
	{ CLI_SETS("model", CLI_MEMBER, flags, "MODEL", "call this model once"), .letter = 'm',
	  .field = { .key = "model" } },
	CLI_END,
};

static void add_finding(struct buf *out, jv finding)
{
	buf_format(out, "%-9s%-12s", json_get_text(finding, "status", ""),
		   json_get_text(finding, "check", ""));
	text_add_printable(out, json_span(json_get(finding, "message")));
	if (json_has(finding, "hint")) {
		buf_format(out, "\n%21s", "hint: ");
		text_add_printable(out, json_span(json_get(finding, "hint")));
	}
	buf_add_char(out, '\n');
}

static int examine(struct verb *verb, char **args, struct error *err)
{
	jv finding;

	(void)args, (void)err;
	verb->value = doctor_examine(verb->options.repo, flags);
	json_each(verb->value, i, finding) {
		bool is_fault = fact_has_status(finding, "fault");

		if (is_fault)
			verb->status = EXIT_CHECK_FAILED;
		if (is_fault || !cli_quiet)
			add_finding(&verb->text, finding);
	}
	return 0;
}

int main(int argc, char **argv)
{
	static const struct cli_command command = {
		"doctor", "[--player NAME] [options]",
		"Check the set-up, and say how to fix each fault.", 0, 0
	};

	return verb_run(argc, argv, &command, VERB_RUNS, model_options, examine);
}
