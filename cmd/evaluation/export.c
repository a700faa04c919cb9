#include <string.h>

#include "cli/pipe.h"
#include "eval/items.h"
#include "eval/stored.h"
#include "evaluation/reading.h"
#include "evaluation/verbs.h"
#include "view/export.h"

struct exporting {
	struct reading reading; /* first, as the target of the options */
	const char *format_name, *output;
	bool no_transcripts;
	const struct export_format *format;
	struct export_counts counts;
	struct writer *writer;
};

static int flush_text(struct exporting *self, struct error *err)
{
	int result = writer_add(self->writer, span_of_buf(&self->reading.text), err);

	buf_truncate(&self->reading.text, 0);
	return result;
}

/* Counts the items or, once there is a writer, writes them. */
static int pass_over_items(struct exporting *self, struct error *err)
{
	struct reading *reading = &self->reading;
	struct stream *items = NULL;
	int got = items_open(&items, reading->repo, reading->run, err);
	jv item;

	while (got == 0 && (got = stream_next(&item, items, err)) > 0) {
		got = 0;
		if (self->no_transcripts)
			json_set(&item, "transcript", jv_invalid());
		if (reading_wants(reading, item) && self->writer) {
			self->format->item(&reading->text, reading->run, item);
			got = flush_text(self, err);
		} else if (reading_wants(reading, item)) {
			export_count(&self->counts, item);
		}
		jv_free(item);
	}
	stream_free(items);
	return got;
}

static int export_items(struct exporting *self, const char *run, struct error *err)
{
	struct reading *reading = &self->reading;

	if (export_find(&self->format, self->format_name, err) < 0 ||
	    cli_check_output_name(self->output, self->format_name, err) < 0 ||
	    reading_check_status(reading->status, reading_item_statuses, err) < 0 ||
	    reading_find(reading, run, err) < 0 ||
	    (self->format->counted && pass_over_items(self, err) < 0) ||
	    cli_output(&self->writer, self->output, err) < 0)
		return -1;
	self->format->begin(&reading->text, reading->run, &self->counts);
	if (pass_over_items(self, err) < 0)
		return -1;
	buf_add_text(&reading->text, self->format->end);
	return flush_text(self, err) < 0 ? -1 : writer_commit(self->writer, false, err);
}

static int export_tree(struct exporting *self, const char *run, struct error *err)
{
	struct reading *reading = &self->reading;

	if (cli_is_stdout(self->output)) {
		error_format(err, "a tree is a directory, and none is named");
		return error_hint(err, "pass --output DIR");
	}
	if (reading->status || self->no_transcripts) {
		error_format(err, "a tree is the whole run, so that it can be verified");
		return error_hint(err, "leave out --status and --no-transcripts");
	}
	if (reading_find(reading, run, err) < 0 ||
	    stored_export(reading->repo, reading->run, self->output, err) < 0)
		return -1;
	stored_warn_private(reading->run, "tree");
	return 0;
}

int cli_evaluation_export(int argc, char **argv)
{
	static const struct cli_command command = {
		"evaluation export", "RUN [options]",
		"Write a run out for another program, or whole for another person to verify.", 1, 1
	};
	static const struct cli_option options[] = {
		{ CLI_OPTION("format", CLI_TEXT, struct exporting, format_name, "FORMAT",
			     "jsonl (the default), csv, junit, markdown or tree") },
		{ CLI_OPTION("output", CLI_TEXT, struct exporting, output, "PATH",
			     "the file (stdout), or the tree's directory"),
		  .letter = 'o' },
		{ CLI_OPTION("status", CLI_TEXT, struct exporting, reading.status, "STATUS",
			     "only the items with this status, such as failed") },
		{ CLI_OPTION("no-transcripts", CLI_FLAG, struct exporting, no_transcripts, NULL,
			     "leave agents' transcripts out") },
		CLI_END,
	};
	struct exporting self = { .format_name = NULL };
	struct error err;

	reading_parse(&self.reading, argc, argv, &command, options);
	if (!self.format_name)
		self.format_name = export_format_of(self.output);

	int result = strcmp(self.format_name, "tree") == 0 ? export_tree(&self, argv[0], &err)
							   : export_items(&self, argv[0], &err);

	writer_free(self.writer);
	return reading_finish(&self.reading, result, &err);
}
