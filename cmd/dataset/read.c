/* One dataset out of the registry: its rows, its files, or what it is. */
#include <stdlib.h>

#include "base/file.h"
#include "cli/pipe.h"
#include "data/dataset_folder.h"
#include "data/format.h"
#include "dataset/verbs.h"

static struct {
	const char *output, *split;
} how;

/* `source` is a reference, or dataset://ORG/NAME:VERSION. */
static int find(struct verb *verb, const char *source, struct error *err)
{
	char *reference = datasets_reference(source);
	int result = registry_get(&verb->entry, verb->registry, REGISTRY_DATASET, reference, err);

	free(reference);
	return result;
}

static int write_rows(const char *output, jv located, struct error *err)
{
	struct writer *to = NULL;
	bool failed = cli_check_output_name(output, "jsonl", err) < 0 ||
		      cli_output(&to, output, err) < 0 ||
		      dataset_write_rows(to, located, err) < 0 || writer_commit(to, true, err) < 0;

	writer_free(to);
	return failed ? -1 : 0;
}

/* Writes the rows or the files, and sets verb->entry to an object with the dataset's `ref`. */
static int write_out(struct verb *verb, const char *source, struct error *err)
{
	bool as_rows = cli_is_stdout(how.output) || text_ends(how.output, ".jsonl");

	if (!as_rows && format_is_known(how.output) && !file_is_directory(how.output)) {
		error_format(err, "rows are saved as JSON Lines only, and not as '%s'", how.output);
		return error_hint(
			err, "name a FILE.jsonl, or a directory for the files as they were pushed");
	}
	if (!as_rows && !how.split)
		return find(verb, source, err) < 0
			       ? -1
			       : registry_export(verb->registry, verb->entry, how.output, err);

	jv split = json_from_text(how.split);
	int result = datasets_locate(&verb->entry, verb->registry, source, split, err);

	jv_free(split);
	if (result < 0)
		return -1;
	return as_rows ? write_rows(how.output, verb->entry, err)
		       : dataset_copy_files(how.output, verb->entry, err);
}

const struct cli_option dataset_pull_options[] = {
	{ CLI_SETS("output", CLI_TEXT, how.output, "PATH",
		   "a directory for its files, or a FILE.jsonl for its rows"),
	  .letter = 'o' },
	{ CLI_SETS("split", CLI_TEXT, how.split, "NAME", "only this split") },
	CLI_END,
};

int cmd_dataset_pull(struct verb *verb, char **args, struct error *err)
{
	if (verb_open(verb, err) < 0 || write_out(verb, args[0], err) < 0)
		return -1;
	if (cli_is_stdout(how.output))
		return 0;
	verb_say(verb, "Pulled %s to %s", json_get_text(verb->entry, "ref", ""), how.output);
	verb->value = JSON_OBJECT({ "ref", jv_copy(json_get(verb->entry, "ref")) },
				  { "path", jv_string(how.output) });
	return 0;
}

void dataset_show(struct verb *verb, jv description)
{
	static const char *const keys[] = { "summary",	   "versions",	"source", "license",
					    "format",	   "row_count", "files",  "splits",
					    "data_schema", NULL };

	verb_show(verb, description, keys);
}

int cmd_dataset_info(struct verb *verb, char **args, struct error *err)
{
	jv versions;

	if (verb_open(verb, err) < 0 || find(verb, args[0], err) < 0 ||
	    registry_versions(&versions, verb->registry, REGISTRY_DATASET, verb->entry, err) < 0)
		return -1;

	int result = verb_describe(&verb->value, verb, verb->entry, err);

	if (result == 0) {
		json_set(&verb->value, "versions", jv_copy(versions));
		dataset_show(verb, verb->value);
	}
	jv_free(versions);
	return result;
}
