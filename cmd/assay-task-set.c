#include "spec/task_set.h"
#include "task_set/verbs.h"

static const struct subcommand verbs[] = {
	{ { "init", "new", "write a task-set.yaml to start from" },
	  { "NAME [options]", "Write a " TASK_SET_FILE " to start from.", 1, 1 },
	  { cmd_task_set_init, 0, task_set_init_options, NULL } },
	{ { "push", "upload", "create or replace a set from that file" },
	  { "[PATH] [options]",
	    "Create or replace a set from a " TASK_SET_FILE ". Who can see it stays as it was.", 0,
	    1 },
	  { cmd_task_set_push, VERB_WRITES, task_set_push_options, NULL } },
	{ { "list", "ls", "list sets" },
	  { "[options]", "List your org's task sets.", 0, 0 },
	  { cmd_registry_list, VERB_READS, TASK_SET_LIST_OPTIONS, NULL } },
	{ { "info", NULL, "show a set, and what each member resolves to" },
	  { "[ORG/]NAME [options]", "Show a set, and what each member resolves to for you.", 1, 1 },
	  { cmd_task_set_info, VERB_READS, NULL, NULL } },
	{ { "add", NULL, "add members" },
	  { "[ORG/]NAME ORG/TASK[@VERSION]... [options]",
	    "Add members to the end of a set. Those that it has already stay as they are.", 2, -1 },
	  { cmd_task_set_add, VERB_WRITES, task_set_add_options, NULL } },
	{ { "remove", NULL, "remove members" },
	  { "[ORG/]NAME ORG/TASK[@VERSION]... [options]",
	    "Remove members from a set. The tasks themselves stay.", 2, -1 },
	  { cmd_task_set_remove, VERB_WRITES, NULL, NULL } },
	{ { "edit", NULL, "change a set in $EDITOR" },
	  { "[ORG/]NAME [options]",
	    "Change a set's description, tags, source and members in $EDITOR.", 1, 1 },
	  { cmd_task_set_edit, VERB_WRITES, NULL, NULL } },
	{ { "pull", "export", "write a set to a file" },
	  { "[ORG/]NAME [PATH] [options]",
	    "Write a set to PATH, a file or its directory (" TASK_SET_FILE ").", 1, 2 },
	  { cmd_task_set_pull, VERB_READS, task_set_pull_options, NULL } },
	{ { "clone", NULL, "copy a set into your org" },
	  { "[ORG/]NAME [NEW-NAME] [options]",
	    "Copy a set into your org, as a private one. Its members stay as they are written.", 1,
	    2 },
	  { cmd_task_set_clone, VERB_WRITES, task_set_clone_options, NULL } },
	REGISTRY_PUBLISH("let other orgs see a set"),
	REGISTRY_UNPUBLISH("hide it from them again"),
	REGISTRY_DELETE("take a set out of the registry", "[ORG/]NAME... [options]"),
	{ .listing.name = NULL },
};

int main(int argc, char **argv)
{
	verb_set_kind(REGISTRY_SET);
	return verb_dispatch(argc, argv, "task-set",
			     "Keep named lists of tasks, which run as one evaluation.", verbs);
}
