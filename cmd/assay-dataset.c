#include "dataset/verbs.h"

int main(int argc, char **argv)
{
	static const struct cli_verb verbs[] = {
		{ "push", "add a folder or file of rows as a version", dataset_push_main,
		  "upload" },
		{ "pull", "print its rows, or save its files", dataset_pull_main, "download" },
		{ "list", "list datasets", registry_list_main, "ls" },
		{ "info", "show a dataset's versions, files and columns", dataset_info_main, NULL },
		{ "inspect", "show what would be pushed", dataset_inspect_main, NULL },
		{ "publish", "let other orgs see it", registry_publish_main, NULL },
		{ "unpublish", "hide it from other orgs again", registry_unpublish_main, NULL },
		{ "delete", "take a version out of the registry", registry_delete_main, "rm" },
		{ .name = NULL },
	};

	verb_set_kind(REGISTRY_DATASET);
	return cli_dispatch(argc, argv, "dataset",
			    "Keep versions of rows in the registry, for 'source: "
			    "dataset://ORG/NAME:VERSION'.",
			    verbs);
}
