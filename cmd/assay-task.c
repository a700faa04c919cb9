#include "task/verbs.h"

static int list(int argc, char **argv)
{
	return cli_registry_list(REGISTRY_TASK, argc, argv);
}

static int publish(int argc, char **argv)
{
	return cli_registry_publish(REGISTRY_TASK, argc, argv);
}

static int unpublish(int argc, char **argv)
{
	return cli_registry_unpublish(REGISTRY_TASK, argc, argv);
}

static int remove_entry(int argc, char **argv)
{
	return cli_registry_delete(REGISTRY_TASK, argc, argv);
}

int main(int argc, char **argv)
{
	static const struct cli_verb verbs[] = {
		{ "init", "make a task to start from", cli_task_init, "new" },
		{ "validate", "check tasks without calling a model", cli_task_validate, "check" },
		{ "push", "put a version into the registry", cli_task_push, "upload" },
		{ "sync", "push every task below a directory", cli_task_sync, NULL },
		{ "pull", "write a task's files to a folder", cli_task_pull, "download" },
		{ "list", "list tasks", list, "ls" },
		{ "info", "show a task and its versions", cli_task_info, NULL },
		{ "publish", "let other orgs see a task", publish, NULL },
		{ "unpublish", "hide it from them again", unpublish, NULL },
		{ "delete", "take a version out of the registry", remove_entry, "rm" },
		{ .name = NULL },
	};

	return cli_dispatch(argc, argv, "task", "Write, check and share tasks.", verbs);
}
