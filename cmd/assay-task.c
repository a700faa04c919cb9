#include "task/verbs.h"

int main(int argc, char **argv)
{
	static const struct cli_verb verbs[] = {
		{ "init", "make a task to start from", task_init_main, "new" },
		{ "validate", "check tasks without calling a model", task_validate_main, "check" },
		{ "push", "put a version into the registry", task_push_main, "upload" },
		{ "sync", "push every task below a directory", task_sync_main, NULL },
		{ "pull", "write a task's files to a folder", task_pull_main, "download" },
		{ "list", "list tasks", registry_list_main, "ls" },
		{ "info", "show a task and its versions", task_info_main, NULL },
		{ "publish", "let other orgs see a task", registry_publish_main, NULL },
		{ "unpublish", "hide it from them again", registry_unpublish_main, NULL },
		{ "delete", "take a version out of the registry", registry_delete_main, "rm" },
		{ .name = NULL },
	};

	verb_set_kind(REGISTRY_TASK);
	return cli_dispatch(argc, argv, "task", "Write, check and share tasks.", verbs);
}
