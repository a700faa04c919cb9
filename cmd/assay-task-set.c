#include "task_set/verbs.h"

int main(int argc, char **argv)
{
	static const struct cli_verb verbs[] = {
		{ "init", "write a task-set.yaml to start from", task_set_init_main, "new" },
		{ "push", "create or replace a set from that file", task_set_push_main, "upload" },
		{ "list", "list sets", registry_list_main, "ls" },
		{ "info", "show a set, and what each member resolves to", task_set_info_main,
		  NULL },
		{ "add", "add members", task_set_add_main, NULL },
		{ "remove", "remove members", task_set_remove_main, NULL },
		{ "edit", "change a set in $EDITOR", task_set_edit_main, NULL },
		{ "pull", "write a set to a file", task_set_pull_main, "export" },
		{ "clone", "copy a set into your org", task_set_clone_main, NULL },
		{ "publish", "let other orgs see a set", registry_publish_main, NULL },
		{ "unpublish", "hide it from them again", registry_unpublish_main, NULL },
		{ "delete", "take a set out of the registry", registry_delete_main, "rm" },
		{ .name = NULL },
	};

	verb_set_kind(REGISTRY_SET);
	return cli_dispatch(argc, argv, "task-set",
			    "Keep named lists of tasks, which run as one evaluation.", verbs);
}
