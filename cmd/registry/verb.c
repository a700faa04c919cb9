#include "registry/verb.h"

#include "cli/groups.h"

static struct verb running;

static const struct cli_option message_option[] = {
	{ CLI_SETS("message", CLI_TEXT, running.reason, "TEXT", "the reason, for the commit"),
	  .letter = 'm' },
	CLI_END,
};

static const struct cli_option at_option[] = {
	{ CLI_SETS("at", CLI_TEXT, running.options.at, "REV",
		   "read the registry as it was at this commit") },
	CLI_END,
};

static const struct cli_option org_option[] = {
	{ CLI_SETS("org", CLI_TEXT, running.options.org, "ORG",
		   "act as this org (git config assay.org)"),
	  .heading = CLI_GENERAL_HEADING },
	CLI_END,
};

void verb_set_kind(enum registry_kind kind)
{
	running.kind = kind;
}

enum registry_kind verb_kind(void)
{
	return running.kind;
}

int verb_run(int argc, char **argv, const struct cli_command *command, unsigned takes,
	     const struct cli_option *own, verb_work *work)
{
	static const struct cli_option none[] = { CLI_END };
	const struct cli_group groups[] = {
		{ own ? own : none, NULL },
		{ takes & VERB_MESSAGE ? message_option : none, NULL },
		{ takes & VERB_AT ? at_option : none, NULL },
		{ takes & VERB_ORG ? org_option : none, NULL },
		{ takes & VERB_ORG ? cli_repo_option : none, (void *)&running.options.repo },
		{ takes & VERB_JSON ? cli_json_option : none, &running.json },
		{ .options = NULL },
	};
	struct error err = ERROR_INIT;

	cli_parse(argc, argv, command, groups);

	int result = work(&running, argv, &err), status = running.status;

	registry_free(running.registry);
	/* What was done before a failure is printed too. */
	if (!running.json || jv_is_valid(running.value))
		status = cli_print_result(running.json, running.value, &running.text, status);
	buf_release(&running.text);
	jv_free(running.entry);
	jv_free(running.value);
	return result < 0 ? cli_refuse(&err) : status;
}

int verb_open(struct verb *verb, struct error *err)
{
	return registry_open(&verb->registry, &verb->options, err);
}

int verb_find(struct verb *verb, const char *reference, struct error *err)
{
	if (verb_open(verb, err) < 0)
		return -1;
	return registry_get(&verb->entry, verb->registry, verb->kind, reference, err);
}

void verb_say(struct verb *verb, const char *format, ...)
{
	struct buf line = BUF_INIT;
	va_list args;

	va_start(args, format);
	buf_vformat(&line, format, args);
	va_end(args);
	if (!cli_quiet) {
		text_add_printable(&verb->text, span_of_buf(&line));
		buf_add_char(&verb->text, '\n');
	}
	buf_release(&line);
}
