#include "task_set/verbs.h"

static int list(int argc, char **argv)
{
	return cli_registry_list(REGISTRY_SET, argc, argv);
}

static int publish(int argc, char **argv)
{
	return cli_registry_publish(REGISTRY_SET, argc, argv);
}

static int unpublish(int argc, char **argv)
{
	return cli_registry_unpublish(REGISTRY_SET, argc, argv);
}

static int remove_entry(int argc, char **argv)
{
	return cli_registry_delete(REGISTRY_SET, argc, argv);
}

int main(int argc, char **argv)
{
	static const struct cli_verb verbs[] = {
		{ "init", "write a task-set.yaml to start from", cli_task_set_init, "new" },
		{ "push", "create or replace a set from that file", cli_task_set_push, "upload" },
		{ "list", "list sets", list, "ls" },
		{ "info", "show a set, and what each member resolves to", cli_task_set_info, NULL },
		{ "add", "add members", cli_task_set_add, NULL },
		{ "remove", "remove members", cli_task_set_remove, NULL },
		{ "edit", "change a set in $EDITOR", cli_task_set_edit, NULL },
		{ "pull", "write a set to a file", cli_task_set_pull, "export" },
		{ "clone", "copy a set into your org", cli_task_set_clone, NULL },
		{ "publish", "let other orgs see a set", publish, NULL },
		{ "unpublish", "hide it from them again", unpublish, NULL },
		{ "delete", "take a set out of the registry", remove_entry, "rm" },
		{ .name = NULL },
	};

	return cli_dispatch(argc, argv, "task-set",
			    "Keep named lists of tasks, which run as one evaluation.", verbs);
}
