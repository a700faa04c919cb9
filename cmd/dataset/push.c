/* Rows from files or the Hub into the registry. */
#include <stdlib.h>

#include "base/file.h"
#include "cli/format_options.h"
#include "cli/groups.h"
#include "data/dataset_folder.h"
#include "dataset/verbs.h"

struct pushing {
	jv given; /* keys of dataset.yaml */
	struct dataset_import hub;
	bool publish, skip_upload;
};

#define OPTION(name, kind, member, value, help)                                                    \
	CLI_OPTION(name, kind, struct pushing, member, value, help)

static const struct cli_option options[] = {
	{ OPTION("name", CLI_MEMBER, given, "NAME", "its name (that of the folder or file)"),
	  .field = { .key = "name" } },
	{ OPTION("dataset-version", CLI_MEMBER, given, "X.Y.Z", "its version (0.1.0)"),
	  .field = { .key = "version" } },
	{ OPTION("summary", CLI_MEMBER, given, "TEXT", "what it holds"),
	  .field = { .key = "summary" } },
	{ OPTION("publish", CLI_FLAG, publish, NULL, "let other orgs see it") },
	{ OPTION("skip-upload", CLI_FLAG, skip_upload, NULL, "check it, and push nothing") },
	CLI_FORMAT_OPTIONS(struct pushing, given),
	{ OPTION("hf", CLI_TEXT, hub.repository, "OWNER/NAME", "take the rows from the Hub"),
	  .heading = "Rows from the Hugging Face Hub" },
	{ OPTION("hf-config", CLI_TEXT, hub.config, "NAME", "the config to take"),
	  .field = { .key = "config" } },
	{ OPTION("hf-split", CLI_TEXT, hub.split, "NAME", "the split to take (train)"),
	  .field = { .key = "split" } },
	{ OPTION("hf-revision", CLI_TEXT, hub.revision, "REF",
		 "the branch, tag or commit to take") },
	{ .name = "hf-format", .type = CLI_UNUSED, .value = "FORMAT" },
	{ OPTION("user-field", CLI_TEXT, hub.user_field, "COLUMN",
		 "make each row a conversation, with this as the user's message") },
	{ OPTION("assistant-field", CLI_TEXT, hub.assistant_field, "COLUMN",
		 "the column with the assistant's message") },
	{ OPTION("system-prompt", CLI_TEXT, hub.system_prompt, "TEXT",
		 "the system message to start each conversation with") },
	CLI_END,
};

static int push(struct cli_registry *use, const char *path, const struct pushing *how,
		struct error *err)
{
	jv description, pushed;

	if (dataset_inspect(&description, path, how->given, err) < 0)
		return -1;
	if (how->skip_upload) {
		buf_format(&use->text, "%s@%s (not pushed)\n",
			   json_get_text(description, "name", ""),
			   json_get_text(description, "version", ""));
		cli_dataset_show(use, description);
		use->value = description;
		return 0;
	}

	int result = dataset_push(&pushed, use->registry, path, description, use->reason, err);

	if (result == 0) {
		json_set(&pushed, "row_count", jv_copy(json_get(description, "row_count")));
		result = cli_registry_pushed(use, pushed, how->publish, err);
	}
	jv_free(description);
	return result;
}

static int push_from_hub(struct cli_registry *use, const struct pushing *how, struct error *err)
{
	struct error ignored;
	char *folder;

	if (dataset_import(&folder, &how->hub, err) < 0)
		return -1;

	int result = push(use, folder, how, err);

	directory_remove(folder, &ignored);
	free(folder);
	return result;
}

static int check_source(const char *path, const struct dataset_import *hub, struct error *err)
{
	if (!path == !hub->repository)
		return error_set(err, "name either a folder or file, or --hf OWNER/NAME");
	if (path && (hub->config || hub->split || hub->revision || hub->user_field ||
		     hub->assistant_field || hub->system_prompt))
		return error_set(err, "the options for rows from the Hub need --hf OWNER/NAME");
	return 0;
}

int cli_dataset_push(int argc, char **argv)
{
	static const struct cli_command command = {
		"dataset push", "DIR|FILE [options]",
		"Check every row, and add the files to the registry as a version.", 0, 1
	};
	struct cli_registry use = { .kind = REGISTRY_DATASET };
	struct pushing how = { .publish = false };
	struct error err;
	int result = -1;

	cli_registry_parse(&use, argc, argv, &command, CLI_WRITES, options, &how);
	if (check_source(argv[0], &how.hub, &err) == 0 && cli_registry_open(&use, &err) == 0)
		result =
			argv[0] ? push(&use, argv[0], &how, &err) : push_from_hub(&use, &how, &err);
	if (result < 0)
		cli_hint_options(options, &err);
	jv_free(how.given);
	return cli_registry_finish(&use, result, &err);
}

int cli_dataset_inspect(int argc, char **argv)
{
	static const struct cli_command command = {
		"dataset inspect", "DIR|FILE [options]",
		"Check every row, and show what would be pushed.", 1, 1
	};
	static const struct cli_option reading[] = { CLI_FORMAT_OPTIONS(struct pushing, given),
						     CLI_END };
	struct cli_registry use = { .kind = REGISTRY_DATASET };
	struct pushing how = { .skip_upload = true };
	const struct cli_group groups[] = {
		{ reading, &how },
		{ cli_json_option, &use.json },
		{ .options = NULL },
	};
	struct error err;

	cli_parse(argc, argv, &command, groups);

	int result = push(&use, argv[0], &how, &err);

	if (result < 0)
		cli_hint_options(reading, &err);
	jv_free(how.given);
	return cli_registry_finish(&use, result, &err);
}
