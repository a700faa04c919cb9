#include "dataset/verbs.h"

static const struct subcommand verbs[] = {
	{ { "push", "upload", "add a folder or file of rows as a version" },
	  { "DIR|FILE [options]",
	    "Check every row, and add the files to the registry as a version.", 0, 1 },
	  { cmd_dataset_push, VERB_WRITES, dataset_push_options, NULL } },
	{ { "pull", "download", "print its rows, or save its files" },
	  { "[ORG/]NAME[@VERSION] [options]", "Print a dataset's rows as JSON Lines.", 1, 1 },
	  { cmd_dataset_pull, VERB_READS, dataset_pull_options, NULL } },
	{ { "list", "ls", "list datasets" },
	  { "[options]", "List your org's datasets.", 0, 0 },
	  { cmd_registry_list, VERB_READS, DATASET_LIST_OPTIONS, NULL } },
	{ { "info", NULL, "show a dataset's versions, files and columns" },
	  { "[ORG/]NAME[@VERSION] [options]", "Show a dataset's versions, files and columns.", 1,
	    1 },
	  { cmd_dataset_info, VERB_READS, NULL, NULL } },
	{ { "inspect", NULL, "show what would be pushed" },
	  { "DIR|FILE [options]", "Check every row, and show what would be pushed.", 1, 1 },
	  { cmd_dataset_inspect, VERB_JSON, dataset_inspect_options, NULL } },
	REGISTRY_PUBLISH("let other orgs see it"),
	REGISTRY_UNPUBLISH("hide it from other orgs again"),
	REGISTRY_DELETE("take a version out of the registry", "[ORG/]NAME@VERSION... [options]"),
	{ .listing.name = NULL },
};

int main(int argc, char **argv)
{
	verb_set_kind(REGISTRY_DATASET);
	return verb_dispatch(argc, argv, "dataset",
			     "Keep versions of rows in the registry, for 'source: "
			     "dataset://ORG/NAME:VERSION'.",
			     verbs);
}
