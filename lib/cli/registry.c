#include "cli/registry.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/groups.h"
#include "store/datasets.h"
#include "store/describe.h"

const struct cli_option cli_registry_options[] = {
	{ CLI_OPTION("org", CLI_TEXT, struct registry_options, org, "ORG",
		     "act as this org (git config assay.org)"),
	  .heading = CLI_GENERAL_HEADING },
	{ CLI_OPTION("repo", CLI_TEXT, struct registry_options, repo, "DIR",
		     "the git repository (the enclosing one)") },
	CLI_END,
};

const struct cli_option cli_at_option[] = {
	{ CLI_OPTION("at", CLI_TEXT, struct registry_options, at, "REV",
		     "read the registry as it was at this commit") },
	CLI_END,
};

int cli_registry_parse(struct cli_registry *use, int argc, char **argv,
		       const struct cli_command *command, enum cli_access access,
		       const struct cli_option *own, void *target)
{
	static const struct cli_option none[] = { CLI_END };
	static const struct cli_option message_option[] = {
		{ CLI_OPTION("message", CLI_TEXT, struct cli_registry, reason, "TEXT",
			     "the reason, for the commit"),
		  .letter = 'm' },
		CLI_END,
	};
	const struct cli_group groups[] = {
		{ own ? own : none, target },
		{ access == CLI_WRITES ? message_option : none, use },
		{ access == CLI_READS ? cli_at_option : none, &use->options },
		{ cli_registry_options, &use->options },
		{ cli_json_option, &use->json },
		{ .options = NULL },
	};

	return cli_parse(argc, argv, command, groups);
}

int cli_registry_open(struct cli_registry *use, struct error *err)
{
	return registry_open(&use->registry, &use->options, err);
}

int cli_registry_finish(struct cli_registry *use, int result, struct error *err)
{
	struct error failure = ERROR_INIT;
	int status = EXIT_DONE;

	registry_free(use->registry);
	if (use->json ? jv_is_valid(use->value) && cli_print_json(use->value, &failure) < 0
		      : cli_print(&use->text, &failure) < 0)
		status = cli_refuse(&failure);
	buf_release(&use->text);
	jv_free(use->value);
	return result < 0 ? cli_refuse(err) : status;
}

void cli_registry_say(struct cli_registry *use, const char *format, ...)
{
	struct buf line = BUF_INIT;
	va_list args;

	va_start(args, format);
	buf_vformat(&line, format, args);
	va_end(args);
	if (!cli_quiet) {
		text_add_printable(&use->text, span_of_buf(&line));
		buf_add_char(&use->text, '\n');
	}
	buf_release(&line);
}

/* Consumes value, and makes it the value for --json or, if `one_of_many`, an element of that. */
static void gather(struct cli_registry *use, jv value, bool one_of_many)
{
	if (one_of_many)
		value = jv_array_append(json_is_list(use->value) ? jv_copy(use->value) : jv_array(),
					value);
	json_replace(&use->value, value);
}

static int add_warnings(jv *entry, struct cli_registry *use, struct error *err)
{
	jv shown, note;

	if (cli_registry_describe(&shown, use, *entry, err) < 0)
		return -1;
	json_set(entry, "warnings", describe_warnings(shown));
	json_each(json_get(*entry, "warnings"), i, note)
		warning("%s", json_get_text(note, "message", ""));
	if (use->kind == REGISTRY_SET)
		cli_note("the names and notes of all its members are public now, private tasks' "
			 "included");
	jv_free(shown);
	return 0;
}

/* Says what happened to *entry, which is as from registry_publish, and adds its `warnings`. */
static int tell_published(jv *entry, struct cli_registry *use, bool is_public, struct error *err)
{
	json_set(entry, "warnings", jv_array());
	if (is_public && use->kind != REGISTRY_DATASET && add_warnings(entry, use, err) < 0)
		return -1;

	const char *org = json_get_text(*entry, "org", ""),
		   *name = json_get_text(*entry, "name", "");

	if (json_is_true(json_get(*entry, "changed")))
		cli_registry_say(use, "%s %s %s/%s", is_public ? "Published" : "Unpublished",
				 registry_noun(use->kind), org, name);
	else
		cli_registry_say(use, "%s/%s is %s already", org, name,
				 is_public ? "public" : "private");
	return 0;
}

/* Sets *out to a list of the entries of the NULL-terminated references. */
static int set_all_public(jv *out, struct cli_registry *use, const char *const *references,
			  bool is_public, struct error *err)
{
	jv entries = jv_invalid(), entry, told = jv_array();
	int result = registry_publish(&entries, use->registry, use->kind, references, is_public,
				      use->reason, err);

	json_each(entries, i, entry) {
		jv own = jv_copy(entry);

		if (result == 0)
			result = tell_published(&own, use, is_public, err);
		json_append(&told, own);
	}
	if (result == 0 && !is_public)
		cli_note("what others have already fetched stays with them, and in the history of "
			 "assay/public");
	if (result == 0)
		*out = jv_copy(told);
	jv_free(entries);
	jv_free(told);
	return result;
}

int cli_registry_set_public(jv *out, struct cli_registry *use, const char *reference,
			    bool is_public, struct error *err)
{
	jv entries;

	if (set_all_public(&entries, use, (const char *[]){ reference, NULL }, is_public, err) < 0)
		return -1;
	*out = jv_array_get(entries, 0);
	return 0;
}

int cli_registry_pushed(struct cli_registry *use, jv pushed, bool publish, struct error *err)
{
	const char *ref = json_get_text(pushed, "ref", "");
	jv published;
	int result = 0;

	if (json_is_true(json_get(pushed, "changed")))
		cli_registry_say(use, "Pushed %s %s%s", registry_noun(use->kind), ref,
				 json_is_true(json_get(pushed, "is_public")) ? " (public)" : "");
	else
		cli_registry_say(use, "%s is unchanged", ref);
	if (publish &&
	    (result = cli_registry_set_public(&published, use, json_get_text(pushed, "name", ""),
					      true, err)) == 0) {
		json_set(&pushed, "is_public", jv_true());
		json_set(&pushed, "warnings", jv_copy(json_get(published, "warnings")));
		jv_free(published);
	}
	json_replace(&use->value, pushed);
	return result;
}

/* A dataset may also be named as a task's `source` names it, which is never shorter. */
static void respell(char *source)
{
	char *reference = datasets_reference(source);

	memcpy(source, reference, strlen(reference) + 1);
	free(reference);
}

/* A mistake in any of the references changes nothing. */
static int check_all(struct cli_registry *use, char **references, bool deletes, struct error *err)
{
	if (cli_registry_open(use, err) < 0)
		return -1;
	for (; *references; references++) {
		if (use->kind == REGISTRY_DATASET)
			respell(*references);
		if (registry_check_target(use->registry, use->kind, *references, deletes, err) < 0)
			return -1;
	}
	return 0;
}

static int set_public(enum registry_kind kind, bool is_public, int argc, char **argv)
{
	static char name[32];
	const struct cli_command command = {
		name, "[ORG/]NAME... [options]",
		is_public ? "Let other orgs see it. 'assay sync' then takes it to them."
			  : "Hide it from other orgs again.",
		1, -1
	};
	struct cli_registry use = { .kind = kind };
	struct error err;

	snprintf(name, sizeof(name), "%s %spublish", registry_command(kind), is_public ? "" : "un");

	int count = cli_registry_parse(&use, argc, argv, &command, CLI_WRITES, NULL, NULL);
	int result = check_all(&use, argv, false, &err);

	if (result == 0)
		result = set_all_public(&use.value, &use, (const char *const *)argv, is_public,
					&err);
	if (result == 0 && count == 1)
		use.value = jv_array_get(use.value, 0);
	return cli_registry_finish(&use, result, &err);
}

int cli_registry_publish(enum registry_kind kind, int argc, char **argv)
{
	return set_public(kind, true, argc, argv);
}

int cli_registry_unpublish(enum registry_kind kind, int argc, char **argv)
{
	return set_public(kind, false, argc, argv);
}

static int confirm(char **references, struct error *err)
{
	char answer[16];

	if (!isatty(STDIN_FILENO)) {
		error_format(err, "nothing was deleted, since there is no terminal to ask on");
		return error_hint(err, "pass --yes");
	}
	fputs("Delete", stderr);
	for (; *references; references++)
		fprintf(stderr, " %s", *references);
	fputs("? [y/N] ", stderr);
	if (fgets(answer, sizeof(answer), stdin) && (*answer == 'y' || *answer == 'Y'))
		return 0;
	return error_set(err, "nothing was deleted");
}

int cli_registry_delete(enum registry_kind kind, int argc, char **argv)
{
	static const struct cli_option options[] = {
		{ .name = "yes", .letter = 'y', .type = CLI_FLAG, .help = "do not ask first" },
		CLI_END,
	};
	static char name[32];
	const struct cli_command command = { name,
					     kind == REGISTRY_SET
						     ? "[ORG/]NAME... [options]"
						     : "[ORG/]NAME@VERSION... [options]",
					     "Take it out of the registry. Runs keep their "
					     "snapshots, and git keeps the history.",
					     1, -1 };
	struct cli_registry use = { .kind = kind };
	struct error err;
	bool yes = false;
	jv entry;

	snprintf(name, sizeof(name), "%s delete", registry_command(kind));

	int count = cli_registry_parse(&use, argc, argv, &command, CLI_WRITES, options, &yes);
	int result = check_all(&use, argv, true, &err);

	if (result == 0 && !yes)
		result = confirm(argv, &err);
	for (int i = 0; result == 0 && i < count; i++) {
		result = registry_delete(&entry, use.registry, kind, argv[i], use.reason, &err);
		if (result < 0)
			break;
		cli_registry_say(&use, "Deleted %s %s", registry_noun(kind),
				 json_get_text(entry, "ref", ""));
		gather(&use, entry, count > 1);
	}
	return cli_registry_finish(&use, result, &err);
}
