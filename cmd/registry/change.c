/* Publishing, unpublishing and deleting entries, and reporting a push. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "registry/verb.h"
#include "store/datasets.h"
#include "store/describe.h"

static int add_warnings(jv *entry, struct verb *verb, struct error *err)
{
	jv shown, note;

	if (verb_describe(&shown, verb, *entry, err) < 0)
		return -1;
	json_set(entry, "warnings", describe_warnings(shown));
	json_each(json_get(*entry, "warnings"), i, note)
		warning("%s", json_get_text(note, "message", ""));
	if (verb->kind == REGISTRY_SET)
		cli_note("the names and notes of all its members are public now, private tasks' "
			 "included");
	jv_free(shown);
	return 0;
}

/* Says what registry_publish did to *entry, and adds `warnings` to it. */
static int report_published(jv *entry, struct verb *verb, bool is_public, struct error *err)
{
	json_set(entry, "warnings", jv_array());
	if (is_public && verb->kind != REGISTRY_DATASET && add_warnings(entry, verb, err) < 0)
		return -1;

	const char *org = json_get_text(*entry, "org", ""),
		   *name = json_get_text(*entry, "name", "");

	if (json_is_true(json_get(*entry, "changed")))
		verb_say(verb, "%s %s %s/%s", is_public ? "Published" : "Unpublished",
			 registry_noun(verb->kind), org, name);
	else
		verb_say(verb, "%s/%s is %s already", org, name, is_public ? "public" : "private");
	return 0;
}

/* Sets *out to a list of the entries of the NULL-terminated references. */
static int set_all_public(jv *out, struct verb *verb, const char *const *references, bool is_public,
			  struct error *err)
{
	jv entries = jv_invalid(), entry, reported = jv_array();
	int result = registry_publish(&entries, verb->registry, verb->kind, references, is_public,
				      verb->reason, err);

	json_each(entries, i, entry) {
		jv own = jv_copy(entry);

		if (result == 0)
			result = report_published(&own, verb, is_public, err);
		json_append(&reported, own);
	}
	if (result == 0 && !is_public)
		cli_note("what others have already fetched stays with them, and in the history of "
			 "assay/public");
	jv_free(entries);
	return json_return(out, reported, result);
}

int verb_set_public(jv *out, struct verb *verb, const char *reference, bool is_public,
		    struct error *err)
{
	jv entries;

	if (set_all_public(&entries, verb, (const char *[]){ reference, NULL }, is_public, err) < 0)
		return -1;
	*out = jv_array_get(entries, 0);
	return 0;
}

int verb_report_push(struct verb *verb, owned_jv pushed, bool publish, struct error *err)
{
	const char *ref = json_get_text(pushed, "ref", "");
	jv published;
	int result = 0;

	if (json_is_true(json_get(pushed, "changed")))
		verb_say(verb, "Pushed %s %s%s", registry_noun(verb->kind), ref,
			 json_is_true(json_get(pushed, "is_public")) ? " (public)" : "");
	else
		verb_say(verb, "%s is unchanged", ref);
	if (publish &&
	    (result = verb_set_public(&published, verb, json_get_text(pushed, "name", ""), true,
				      err)) == 0) {
		json_set(&pushed, "is_public", jv_true());
		json_set(&pushed, "warnings", jv_copy(json_get(published, "warnings")));
		jv_free(published);
	}
	json_replace(&verb->value, pushed);
	return result;
}

/* Turns dataset://ORG/NAME:VERSION into ORG/NAME@VERSION in place; the result is never longer. */
static void normalize_dataset_name(char *source)
{
	char *reference = datasets_reference(source);

	memcpy(source, reference, strlen(reference) + 1);
	free(reference);
}

/* Checks every reference first, so that a mistake in one changes nothing. */
static int check_all(struct verb *verb, char **references, bool deletes, struct error *err)
{
	if (verb_open(verb, err) < 0)
		return -1;
	for (; *references; references++) {
		if (verb->kind == REGISTRY_DATASET)
			normalize_dataset_name(*references);
		if (registry_check_target(verb->registry, verb->kind, *references, deletes, err) <
		    0)
			return -1;
	}
	return 0;
}

static int set_public(struct verb *verb, char **args, bool is_public, struct error *err)
{
	if (check_all(verb, args, false, err) < 0 ||
	    set_all_public(&verb->value, verb, (const char *const *)args, is_public, err) < 0)
		return -1;
	if (!args[1])
		verb->value = jv_array_get(verb->value, 0);
	return 0;
}

int cmd_registry_publish(struct verb *verb, char **args, struct error *err)
{
	return set_public(verb, args, true, err);
}

int cmd_registry_unpublish(struct verb *verb, char **args, struct error *err)
{
	return set_public(verb, args, false, err);
}

static bool confirmed;

const struct cli_option registry_delete_options[] = {
	{ CLI_SETS("yes", CLI_FLAG, confirmed, NULL, "do not ask first"), .letter = 'y' },
	CLI_END,
};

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

int cmd_registry_delete(struct verb *verb, char **args, struct error *err)
{
	jv entry;

	if (check_all(verb, args, true, err) < 0 || (!confirmed && confirm(args, err) < 0))
		return -1;
	for (char **name = args; *name; name++) {
		if (registry_delete(&entry, verb->registry, verb->kind, *name, verb->reason, err) <
		    0)
			return -1;
		verb_say(verb, "Deleted %s %s", registry_noun(verb->kind),
			 json_get_text(entry, "ref", ""));
		if (args[1])
			entry = jv_array_append(name == args ? jv_array() : jv_copy(verb->value),
						entry);
		json_replace(&verb->value, entry);
	}
	return 0;
}
