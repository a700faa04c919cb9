#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "cli/format_options.h"
#include "job/task_init.h"
#include "spec/scaffold.h"
#include "spec/task.h"
#include "task/verbs.h"

struct starting {
	const char *path;
	bool force;
	struct task_draft rows; /* for a task over a dataset */
	/* For an agent's task. */
	jv keys, tags;
	bool with_verify;
};

#define KEY(name_, key_, value_, help_)                                                            \
	CLI_OPTION(name_, CLI_MEMBER, struct starting, keys, value_, help_), .field.key = (key_)
#define BLOCK_KEY(name_, value_, help_)                                                            \
	CLI_OPTION(name_, CLI_MEMBER, struct starting, rows.block, value_, help_),                 \
		.field.key = (name_)

static const struct cli_option options[] = {
	{ CLI_OPTION("path", CLI_TEXT, struct starting, path, "DIR",
		     "the directory to make the folder NAME in (.)") },
	{ CLI_OPTION("dataset", CLI_TEXT, struct starting, rows.dataset, "SOURCE",
		     "ask about each row of this file, hf:// or dataset://") },
	{ CLI_OPTION("input", CLI_TEXT, struct starting, rows.input, "COLUMN",
		     "the rows' column with the prompt") },
	{ CLI_OPTION("target", CLI_TEXT, struct starting, rows.target, "COLUMN",
		     "the rows' column with the right answer") },
	{ CLI_OPTION("method", CLI_TEXT, struct starting, rows.method, "NAME",
		     "how replies are compared with it (exact)") },
	{ CLI_OPTION("option", CLI_LIST, struct starting, rows.choices, "COLUMN",
		     "a column with a multiple-choice option; may be repeated"),
	  .heading = "Multiple choice" },
	{ CLI_OPTION("count-from", CLI_MEMBER, struct starting, rows.numbering, "0|1",
		     "the first option's number, if the answers leave it open"),
	  .field = { .key = "count_from", .kind = FIELD_INTEGER, .min = 0, .max = 1 } },
	{ BLOCK_KEY("split", "NAME", "the dataset's split"), .heading = "Choosing the rows" },
	{ BLOCK_KEY("config", "NAME", "the dataset's config") },
	{ BLOCK_KEY("revision", "REF", "the dataset's branch, tag or commit on the Hub") },
	CLI_FORMAT_OPTIONS(struct starting, rows.block),
	{ CLI_OPTION("force", CLI_FLAG, struct starting, force, NULL,
		     "write over an agent's task that is there"),
	  .heading = "An agent's task (without --dataset)" },
	{ CLI_OPTION("with-verify", CLI_FLAG, struct starting, with_verify, NULL,
		     "verify with a script, not a flag") },
	{ KEY("flag-value", "flag_value", "TEXT", "the flag that the agent must find") },
	{ KEY("flag-path", "flag_path", "PATH", "where it must write it (/tmp/result.txt)") },
	{ KEY("initial-version", "version", "X.Y.Z", "the first version (0.1.0)") },
	{ KEY("description", "description", "TEXT", "what the task measures") },
	{ KEY("difficulty", "difficulty", "LEVEL", "such as easy, medium or hard") },
	{ CLI_OPTION("tag", CLI_LIST, struct starting, tags, "TAG", "a tag; may be repeated") },
	{ KEY("source", "source", "TEXT", "where it comes from") },
	{ KEY("author", "author", "NAME", "who wrote it") },
	{ KEY("license", "license", "ID", "its licence") },
	{ KEY("repository", "repository", "URL", "where it is kept") },
	{ KEY("max-agent-timeout-sec", "max_agent_timeout_sec", "N", "the agent's time"),
	  .field.kind = FIELD_INTEGER, .field.min = 1, .field.max = 1e9 },
	{ .name = "with-solution", .type = CLI_UNUSED },
	{ .name = "remote", .type = CLI_UNUSED },
	CLI_END,
};

static int check_room(const char *folder, bool force, struct error *err)
{
	jv present = directory_names(folder);
	bool taken = json_length(present) && !force;

	jv_free(present);
	if (!taken)
		return 0;
	error_format(err, "'%s' is there already", folder);
	return error_hint(err, "choose another name, or pass --force to write over its files");
}

static int write_dataset_task(struct starting *how, const char *name, const char *folder,
			      struct error *err)
{
	if (jv_is_valid(how->keys) || jv_is_valid(how->tags) || how->with_verify || how->force) {
		error_format(
			err,
			"--dataset goes only with --path and the options that describe its rows");
		return error_hint(err, "write the other keys in the new " TASK_FILE);
	}
	how->rows.name = name;
	how->rows.folder = folder;
	if (task_init(&how->rows, err) == 0)
		return 0;
	cli_hint_options(options, err);
	return -1;
}

static int write_agent_task(struct starting *how, const char *name, const char *folder,
			    struct error *err)
{
	if (how->rows.input || how->rows.target || how->rows.method ||
	    json_length(how->rows.choices) || json_length(how->rows.block) ||
	    json_length(how->rows.numbering)) {
		error_format(err, "options such as --input and --split describe a dataset");
		return error_hint(err, "name it with --dataset");
	}
	if (check_room(folder, how->force, err) < 0)
		return -1;

	jv keys = jv_is_valid(how->keys) ? jv_copy(how->keys) : jv_object();

	json_set(&keys, "name", jv_string(name));
	json_set(&keys, "tags", jv_copy(how->tags));
	json_set(&keys, "with_verify", jv_bool(how->with_verify));

	int result = scaffold_task(folder, keys, err);

	jv_free(keys);
	return result;
}

int cli_task_init(int argc, char **argv)
{
	static const struct cli_command command = {
		"task init", "NAME [options]",
		"Make the folder NAME, with a task over a dataset, or else one for an agent.", 1, 1
	};
	struct cli_registry use = { .kind = REGISTRY_TASK };
	struct starting how = { .path = NULL };
	const struct cli_group groups[] = { { options, &how },
					    { cli_registry_options, &how.rows.options },
					    { .options = NULL } };
	struct error err;

	cli_parse(argc, argv, &command, groups);

	char *folder = path_join(how.path ? how.path : ".", argv[0]);
	bool is_judged = how.rows.method && strcmp(how.rows.method, "judge") == 0;
	bool failed = name_check("task name", argv[0], &err) < 0 ||
		      (how.rows.dataset ? write_dataset_task : write_agent_task)(&how, argv[0],
										 folder, &err) < 0;

	if (!failed)
		cli_registry_say(&use,
				 "Wrote %s/" TASK_FILE
				 ". To run it: assay evaluation create --task "
				 "%s%s --model MODEL%s",
				 folder, ref_is_path(folder) ? "" : "./", folder,
				 is_judged ? " --judge-model MODEL" : "");
	jv_free(how.rows.choices);
	jv_free(how.rows.block);
	jv_free(how.rows.numbering);
	jv_free(how.keys);
	jv_free(how.tags);
	free(folder);
	return cli_registry_finish(&use, failed ? -1 : 0, &err);
}
