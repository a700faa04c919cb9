#include "evaluation/control.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "eval/history.h"
#include "evaluation/reading.h"
#include "job/control.h"
#include "run/shard.h"
#include "view/summary.h"

struct waiting {
	struct reading reading; /* first, since the options' target is both */
	double seconds;
};

#define TIMEOUT_OPTION                                                                             \
	CLI_OPTION("timeout-sec", CLI_NUMBER, struct waiting, seconds, "SECONDS",                  \
		   "give up waiting after this long"),                                             \
		.alias = "timeout", .field = { .min = 0, .max = 1e9 }

/* By its id, the run comes with its commit; but what is not recorded only its directory has. */
static int find_again(struct reading *reading, const char *directory, struct error *err)
{
	const char *id = json_get_text(reading->run, "run_id", "");
	jv run = jv_invalid(), there = jv_invalid();
	bool known = history_find(&run, reading->repo, id, err) == 0;
	bool present = history_find(&there, reading->repo, directory, err) == 0;
	bool further = present && strcmp(json_get_text(there, "run_id", ""), id) == 0 &&
		       !(json_equal(json_get(run, "metrics"), json_get(there, "metrics")) &&
			 json_equal(json_get(run, "status"), json_get(there, "status")));

	if (known || present)
		json_replace(&reading->run, jv_copy(known && !further ? run : there));
	jv_free(there);
	jv_free(run);
	return known || present ? 0 : -1;
}

static int await_and_show(struct waiting *waiting, struct error *err)
{
	struct reading *reading = &waiting->reading;
	const char *directory = json_get_text(reading->run, "directory", NULL);

	if (directory) {
		control_wait(directory, waiting->seconds);
		if (find_again(reading, directory, err) < 0)
			return -1;
	}
	if (reading->json)
		return cli_print_json(reading->run, err);
	if (!cli_quiet)
		summary_of_run(&reading->text, reading->run, NULL);
	return 0;
}

static int finish(struct waiting *waiting, int result, bool must_complete, struct error *err)
{
	jv run = waiting->reading.run;
	const char *state = json_get_text(run, "status", "");
	bool running = strcmp(state, "running") == 0;
	bool complete =
		strcmp(state, "completed") == 0 ||
		(!running && run_is_shard(run) && run_share_is_done(run, json_get(run, "metrics")));
	int status = reading_finish(&waiting->reading, result, err);

	if (status != EXIT_DONE || complete || (!running && !must_complete))
		return status;
	if (running) {
		error_format(err, "the run is still going");
		error_format_hint(err, "%s",
				  must_complete ? "wait again, or cancel it"
						: "cancel it again to stop it at once");
	} else {
		error_format(err, "the run ended without being complete");
		error_format_hint(err, "the command that started it asks only for the rest");
	}
	cli_report(err);
	return EXIT_INCOMPLETE;
}

static int cancel(const struct reading *reading, struct error *err)
{
	const char *directory = json_get_text(reading->run, "directory", NULL);

	if (directory)
		return control_cancel(directory, err);
	error_format(err, "the run has ended already");
	return error_hint(err,
			  "'assay evaluation list --status running' shows those that have not");
}

int cli_evaluation_cancel(int argc, char **argv)
{
	static const struct cli_command command = {
		"evaluation cancel", "RUN [options]",
		"Stop a run that another process is working on. What it has finished is kept.", 1, 1
	};
	static const struct cli_option options[] = {
		{ TIMEOUT_OPTION },
		{ .name = "yes",
		  .type = CLI_UNUSED,
		  .letter = 'y',
		  .help = "changes nothing: no question is asked" },
		CLI_END,
	};
	struct waiting waiting = { .seconds = INFINITY };
	struct error err;

	reading_parse(&waiting.reading, argc, argv, &command, options);

	bool failed = reading_find(&waiting.reading, argv[0], &err) < 0 ||
		      cancel(&waiting.reading, &err) < 0 || await_and_show(&waiting, &err) < 0;

	return finish(&waiting, failed ? -1 : 0, false, &err);
}

int cli_evaluation_wait(int argc, char **argv)
{
	static const struct cli_command command = {
		"evaluation wait", "RUN [options]",
		"Wait until a run has ended, and show it. Exits with 3 unless it is complete.", 1, 1
	};
	static const struct cli_option options[] = {
		{ TIMEOUT_OPTION },
		{ .name = "poll-interval-sec", .type = CLI_UNUSED, .value = "N" },
		CLI_END,
	};
	struct waiting waiting = { .seconds = INFINITY };
	struct error err;

	reading_parse(&waiting.reading, argc, argv, &command, options);

	bool failed = reading_find(&waiting.reading, argv[0], &err) < 0 ||
		      await_and_show(&waiting, &err) < 0;

	return finish(&waiting, failed ? -1 : 0, true, &err);
}
