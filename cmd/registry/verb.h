#ifndef REGISTRY_VERB_H
#define REGISTRY_VERB_H
#include "cli/verb.h"

/* What the verbs of tasks, datasets and sets share. */

/* Sets *out to the entry as `info --json` prints it. */
int verb_describe(jv *out, const struct verb *verb, jv entry, struct error *err);
/* Adds a described entry to the text: its `ref`, if any, and its NULL-terminated keys. */
void verb_show(struct verb *verb, jv shown, const char *const *keys);
/* Reports the result of registry_push, publishes the entry if `publish`, and makes it the value. */
int verb_report_push(struct verb *verb, owned_jv pushed, bool publish, struct error *err);
/* Publishes or unpublishes, says so, and sets *out to the entry, with `warnings`. */
int verb_set_public(jv *out, struct verb *verb, const char *reference, bool is_public,
		    struct error *err);

verb_work cmd_registry_list, cmd_registry_publish, cmd_registry_unpublish, cmd_registry_delete;
extern const struct cli_option registry_list_options[], registry_delete_options[];
#define TASK_SET_LIST_OPTIONS registry_list_options
#define TASK_LIST_OPTIONS (registry_list_options + 1)
#define DATASET_LIST_OPTIONS (registry_list_options + 3)

/* Rows for a table of subcommands. */
// clang-format off
#define REGISTRY_PUBLISH(summary) \
	{ { "publish", NULL, summary }, \
	  { "[ORG/]NAME... [options]", \
	    "Let other orgs see it. 'assay sync' then takes it to them.", 1, -1 }, \
	  { cmd_registry_publish, VERB_WRITES, NULL, NULL } }
#define REGISTRY_UNPUBLISH(summary) \
	{ { "unpublish", NULL, summary }, \
	  { "[ORG/]NAME... [options]", "Hide it from other orgs again.", 1, -1 }, \
	  { cmd_registry_unpublish, VERB_WRITES, NULL, NULL } }
#define REGISTRY_DELETE(summary, arguments) \
	{ { "delete", "rm", summary }, \
	  { arguments, "Take it out of the registry. Runs keep their snapshots, and git keeps " \
		       "the history.", 1, -1 }, \
	  { cmd_registry_delete, VERB_WRITES, registry_delete_options, NULL } }
// clang-format on
#endif
