/* Rows from files or the Hub into the registry. */
#include <stdlib.h>

#include "base/file.h"
#include "cli/format_options.h"
#include "data/dataset_folder.h"
#include "dataset/verbs.h"

static struct {
	jv given; /* keys of dataset.yaml */
	struct dataset_import hub;
	bool publish, skip_upload;
} how;

const struct cli_option dataset_push_options[] = {
	{ CLI_SETS("name", CLI_MEMBER, how.given, "NAME", "its name (that of the folder or file)"),
	  .field = { .key = "name" } },
	{ CLI_SETS("dataset-version", CLI_MEMBER, how.given, "X.Y.Z", "its version (0.1.0)"),
	  .field = { .key = "version" } },
	{ CLI_SETS("summary", CLI_MEMBER, how.given, "TEXT", "what it holds"),
	  .field = { .key = "summary" } },
	{ CLI_SETS("publish", CLI_FLAG, how.publish, NULL, "let other orgs see it") },
	{ CLI_SETS("skip-upload", CLI_FLAG, how.skip_upload, NULL, "check it, and push nothing") },
	CLI_FORMAT_OPTIONS(how.given),
	{ CLI_SETS("hf", CLI_TEXT, how.hub.repository, "OWNER/NAME", "take the rows from the Hub"),
	  .heading = "Rows from the Hugging Face Hub" },
	{ CLI_SETS("hf-config", CLI_TEXT, how.hub.config, "NAME", "the config to take"),
	  .field = { .key = "config" } },
	{ CLI_SETS("hf-split", CLI_TEXT, how.hub.split, "NAME", "the split to take (train)"),
	  .field = { .key = "split" } },
	{ CLI_SETS("hf-revision", CLI_TEXT, how.hub.revision, "REF",
		   "the branch, tag or commit to take") },
	{ .name = "hf-format", .type = CLI_UNUSED, .value = "FORMAT" },
	{ CLI_SETS("user-field", CLI_TEXT, how.hub.user_field, "COLUMN",
		   "make each row a conversation, with this as the user's message") },
	{ CLI_SETS("assistant-field", CLI_TEXT, how.hub.assistant_field, "COLUMN",
		   "the column with the assistant's message") },
	{ CLI_SETS("system-prompt", CLI_TEXT, how.hub.system_prompt, "TEXT",
		   "the system message to start each conversation with") },
	CLI_END,
};

static int push(struct verb *verb, const char *path, struct error *err)
{
	jv description, pushed;

	if (dataset_inspect(&description, path, how.given, err) < 0)
		return -1;
	if (how.skip_upload) {
		buf_format(&verb->text, "%s@%s (not pushed)\n",
			   json_get_text(description, "name", ""),
			   json_get_text(description, "version", ""));
		dataset_show(verb, description);
		verb->value = description;
		return 0;
	}

	int result = dataset_push(&pushed, verb->registry, path, description, verb->reason, err);

	if (result == 0) {
		json_set(&pushed, "row_count", jv_copy(json_get(description, "row_count")));
		result = verb_report_push(verb, pushed, how.publish, err);
	}
	jv_free(description);
	return result;
}

static int push_from_hub(struct verb *verb, struct error *err)
{
	char *folder;

	if (dataset_import(&folder, &how.hub, err) < 0)
		return -1;

	int result = push(verb, folder, err);

	directory_remove(folder, ERROR_IGNORED);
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

int cmd_dataset_push(struct verb *verb, char **args, struct error *err)
{
	if (check_source(args[0], &how.hub, err) == 0 && verb_open(verb, err) == 0 &&
	    (args[0] ? push(verb, args[0], err) : push_from_hub(verb, err)) >= 0)
		return 0;
	cli_hint_options(dataset_push_options, err);
	return -1;
}

const struct cli_option dataset_inspect_options[] = { CLI_FORMAT_OPTIONS(how.given), CLI_END };

int cmd_dataset_inspect(struct verb *verb, char **args, struct error *err)
{
	how.skip_upload = true;
	if (push(verb, args[0], err) == 0)
		return 0;
	cli_hint_options(dataset_inspect_options, err);
	return -1;
}
