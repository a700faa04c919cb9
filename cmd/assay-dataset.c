#include "dataset/verbs.h"

static int list(int argc, char **argv)
{
	return cli_registry_list(REGISTRY_DATASET, argc, argv);
}

static int publish(int argc, char **argv)
{
	return cli_registry_publish(REGISTRY_DATASET, argc, argv);
}

static int unpublish(int argc, char **argv)
{
	return cli_registry_unpublish(REGISTRY_DATASET, argc, argv);
}

static int remove_entry(int argc, char **argv)
{
	return cli_registry_delete(REGISTRY_DATASET, argc, argv);
}

int main(int argc, char **argv)
{
	static const struct cli_verb verbs[] = {
		{ "push", "add a folder or file of rows as a version", cli_dataset_push, "upload" },
		{ "pull", "print its rows, or save its files", cli_dataset_pull, "download" },
		{ "list", "list datasets", list, "ls" },
		{ "info", "show a dataset's versions, files and columns", cli_dataset_info, NULL },
		{ "inspect", "show what would be pushed", cli_dataset_inspect, NULL },
		{ "publish", "let other orgs see it", publish, NULL },
		{ "unpublish", "hide it from other orgs again", unpublish, NULL },
		{ "delete", "take a version out of the registry", remove_entry, "rm" },
		{ .name = NULL },
	};

	return cli_dispatch(argc, argv, "dataset",
			    "Keep versions of rows in the registry, for 'source: "
			    "dataset://ORG/NAME:VERSION'.",
			    verbs);
}
