/* One dataset out of the registry: its rows, its files, or what it is. */
#include <stdlib.h>

#include "base/file.h"
#include "cli/pipe.h"
#include "data/dataset_folder.h"
#include "data/format.h"
#include "dataset/verbs.h"

struct pulling {
	const char *output, *split;
};

static int find(jv *out, struct cli_registry *use, const char *source, struct error *err)
{
	char *reference = datasets_reference(source);
	int result = registry_get(out, use->registry, REGISTRY_DATASET, reference, err);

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

/* Sets *found to what has the dataset's `ref`. */
static int write_out(jv *found, struct cli_registry *use, const char *source,
		     const struct pulling *how, struct error *err)
{
	bool as_rows = cli_is_stdout(how->output) || text_ends(how->output, ".jsonl");

	if (!as_rows && format_is_known(how->output) && !file_is_directory(how->output)) {
		error_format(err, "rows are saved as JSON Lines only, and not as '%s'",
			     how->output);
		return error_hint(
			err, "name a FILE.jsonl, or a directory for the files as they were pushed");
	}
	if (!as_rows && !how->split)
		return find(found, use, source, err) < 0
			       ? -1
			       : registry_export(use->registry, *found, how->output, err);

	jv split = json_from_text(how->split);
	int result = datasets_locate(found, use->registry, source, split, err);

	jv_free(split);
	if (result < 0)
		return -1;
	return as_rows ? write_rows(how->output, *found, err)
		       : dataset_copy_files(how->output, *found, err);
}

int cli_dataset_pull(int argc, char **argv)
{
	static const struct cli_command command = { "dataset pull",
						    "[ORG/]NAME[@VERSION] [options]",
						    "Print a dataset's rows as JSON Lines.", 1, 1 };
	static const struct cli_option options[] = {
		{ CLI_OPTION("output", CLI_TEXT, struct pulling, output, "PATH",
			     "a directory for its files, or a FILE.jsonl for its rows"),
		  .letter = 'o' },
		{ CLI_OPTION("split", CLI_TEXT, struct pulling, split, "NAME", "only this split") },
		CLI_END,
	};
	struct cli_registry use = { .kind = REGISTRY_DATASET };
	struct pulling how = { .output = NULL };
	jv found = jv_invalid();
	struct error err;

	cli_registry_parse(&use, argc, argv, &command, CLI_READS, options, &how);

	bool failed = cli_registry_open(&use, &err) < 0 ||
		      write_out(&found, &use, argv[0], &how, &err) < 0;

	if (!failed && !cli_is_stdout(how.output)) {
		cli_registry_say(&use, "Pulled %s to %s", json_get_text(found, "ref", ""),
				 how.output);
		use.value = JV_OBJECT(jv_string("ref"), jv_copy(json_get(found, "ref")),
				      jv_string("path"), jv_string(how.output));
	}
	jv_free(found);
	return cli_registry_finish(&use, failed ? -1 : 0, &err);
}

void cli_dataset_show(struct cli_registry *use, jv description)
{
	static const char *const keys[] = { "summary",	   "versions",	"source", "license",
					    "format",	   "row_count", "files",  "splits",
					    "data_schema", NULL };

	cli_registry_show(use, description, keys);
}

int cli_dataset_info(int argc, char **argv)
{
	static const struct cli_command command = { "dataset info",
						    "[ORG/]NAME[@VERSION] [options]",
						    "Show a dataset's versions, files and columns.",
						    1, 1 };
	struct cli_registry use = { .kind = REGISTRY_DATASET };
	jv entry = jv_invalid(), versions = jv_invalid();
	struct error err;

	cli_registry_parse(&use, argc, argv, &command, CLI_READS, NULL, NULL);

	bool failed =
		cli_registry_open(&use, &err) < 0 || find(&entry, &use, argv[0], &err) < 0 ||
		registry_versions(&versions, use.registry, REGISTRY_DATASET, entry, &err) < 0 ||
		cli_registry_describe(&use.value, &use, entry, &err) < 0;

	if (!failed) {
		json_set(&use.value, "versions", jv_copy(versions));
		cli_dataset_show(&use, use.value);
	}
	jv_free(versions);
	jv_free(entry);
	return cli_registry_finish(&use, failed ? -1 : 0, &err);
}
