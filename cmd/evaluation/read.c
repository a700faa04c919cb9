/* The verbs that read stored runs. */
#include <string.h>

#include "eval/history.h"
#include "eval/items.h"
#include "evaluation/reading.h"
#include "evaluation/verbs.h"
#include "view/listing.h"
#include "view/sample.h"
#include "view/summary.h"

#define DEFAULT_LIMIT 50

static int list_runs(struct reading *reading, const char *selector, struct error *err)
{
	static const char *const statuses[] = { "completed", "partial", "running", NULL };
	jv runs, run;
	int matching = 0, result = 0;

	if (reading_check_status(reading->status, statuses, err) < 0 ||
	    repo_open_if_any(&reading->repo, reading->repo_path, err) < 0 ||
	    history_latest(&runs, reading->repo, selector,
			   reading->status ? INT64_MAX : reading->limit + 1, err) < 0)
		return -1;

	jv shown = jv_array();

	json_each(runs, i, run) {
		if (reading_wants(reading, run) && matching++ < reading->limit)
			json_append(&shown, jv_copy(run));
	}
	if (reading->json)
		result = cli_print_json(shown, err);
	else if (matching)
		listing_of_runs(&reading->text, shown);
	else
		cli_note(reading->repo ? "no runs" : "no runs, and this is no git repository");
	if (result == 0)
		result = cli_print(&reading->text, err);
	if (result == 0 && matching > reading->limit)
		cli_note("there are earlier runs too; --limit shows more");
	jv_free(shown);
	jv_free(runs);
	return result;
}

int cli_evaluation_list(int argc, char **argv)
{
	static const struct cli_command command = { "evaluation list", "[NAME[/MODEL]] [options]",
						    "List runs, the latest first.", 0, 1 };
	static const struct cli_option options[] = {
		{ CLI_OPTION("status", CLI_TEXT, struct reading, status, "STATUS",
			     "only completed, partial or running ones") },
		{ CLI_OPTION("limit", CLI_COUNT, struct reading, limit, "N",
			     "at most this many (50)"),
		  .field = { .min = 1, .max = 1e9 } },
		{ .name = "project-id", .type = CLI_IGNORED, .value = "ID" },
		CLI_END,
	};
	struct reading reading = { .limit = DEFAULT_LIMIT };
	struct error err;

	reading_parse(&reading, argc, argv, &command, options);
	return reading_finish(&reading, list_runs(&reading, argv[0], &err), &err);
}

int cli_evaluation_get(int argc, char **argv)
{
	static const struct cli_command command = { "evaluation get", "RUN [options]",
						    "Show a run. RUN is NAME, NAME/MODEL, either "
						    "with ~N, a run_id, a commit or a directory.",
						    1, 1 };
	struct reading reading = { .json = false };
	struct error err;

	reading_parse(&reading, argc, argv, &command, NULL);

	int result = reading_find(&reading, argv[0], &err);

	if (result == 0 && reading.json)
		result = cli_print_json(reading.run, &err);
	else if (result == 0)
		summary_of_run(&reading.text, reading.run, NULL);
	return reading_finish(&reading, result, &err);
}

static int list_samples(struct reading *reading, struct error *err)
{
	struct stream *items = NULL;
	int got = items_open(&items, reading->repo, reading->run, err);
	const char *separator = "\n";
	jv item;

	if (reading->json)
		buf_add_char(&reading->text, '[');
	else
		sample_heading(&reading->text);
	while (got == 0 && (got = stream_next(&item, items, err)) > 0) {
		if (reading_wants(reading, item) && reading->json) {
			buf_add_text(&reading->text, separator);
			json_print(&reading->text, item, JSON_COMPACT);
			separator = ",\n";
		} else if (reading_wants(reading, item)) {
			sample_line(&reading->text, item);
		}
		jv_free(item);
		got = reading->text.len > 65536 ? cli_print(&reading->text, err) : 0;
	}
	if (reading->json)
		buf_add_text(&reading->text, "\n]\n");
	else
		summary_of_skipped(&reading->text, reading->run);
	stream_free(items);
	return got;
}

int cli_evaluation_list_samples(int argc, char **argv)
{
	static const struct cli_command command = { "evaluation list-samples", "RUN [options]",
						    "List a run's items, with their verdicts.", 1,
						    1 };
	static const struct cli_option options[] = {
		{ CLI_OPTION("status", CLI_TEXT, struct reading, status, "STATUS",
			     "only those with this status, such as failed or error") },
		CLI_END,
	};
	struct reading reading = { .json = false };
	struct error err;

	reading_parse(&reading, argc, argv, &command, options);
	if (reading_check_status(reading.status, reading_item_statuses, &err) < 0 ||
	    reading_find(&reading, argv[0], &err) < 0)
		return reading_finish(&reading, -1, &err);
	return reading_finish(&reading, list_samples(&reading, &err), &err);
}

/* The item is named as RUN/ITEM, or by two words. */
static int find_item(jv *out, struct reading *reading, char *run, const char *id, struct error *err)
{
	char *slash = strrchr(run, '/');

	if (!id && !slash) {
		error_format(err, "no item is named");
		return error_hint(err, "put its index after the run, as in %s/0", run);
	}
	if (!id) {
		*slash = '\0';
		id = slash + 1;
	}
	if (reading_find(reading, run, err) < 0)
		return -1;
	return items_find(out, reading->repo, reading->run, id, err);
}

static int get_item(int argc, char **argv, const struct cli_command *command, bool as_transcript)
{
	struct reading reading = { .json = false };
	struct error err;
	jv item;

	reading_parse(&reading, argc, argv, command, NULL);
	if (find_item(&item, &reading, argv[0], argv[1], &err) < 0)
		return reading_finish(&reading, -1, &err);

	int result = 0;

	if (as_transcript)
		json_replace(&item, sample_transcript(item));
	if (as_transcript || reading.json)
		result = cli_print_json(item, &err);
	else
		sample_in_full(&reading.text, item);
	jv_free(item);
	return reading_finish(&reading, result, &err);
}

int cli_evaluation_get_sample(int argc, char **argv)
{
	static const struct cli_command command = {
		"evaluation get-sample", "RUN/ITEM [options]",
		"Show one item, by its index or row_id: prompt, reply, target and verdict.", 1, 2
	};

	return get_item(argc, argv, &command, false);
}

int cli_evaluation_get_transcript(int argc, char **argv)
{
	static const struct cli_command command = {
		"evaluation get-transcript", "RUN/ITEM [options]",
		"Print an item's conversation as JSON, with an agent's commands and their output.",
		1, 2
	};

	return get_item(argc, argv, &command, true);
}
