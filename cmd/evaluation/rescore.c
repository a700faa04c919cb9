#include <math.h>

#include "base/interrupt.h"
#include "cli/gate.h"
#include "cli/groups.h"
#include "cli/job.h"
#include "evaluation/reading.h"
#include "evaluation/verbs.h"
#include "job/rescore.h"
#include "view/facts.h"
#include "view/summary.h"
#include "view/table.h"

static jv verdict_cell(jv verdict)
{
	double score = json_number(json_get(verdict, "score"));
	const char *status = json_get_text(verdict, "status", "");

	if (isnan(score) || score == 0 || score == 1)
		return jv_string(status);
	return jv_string_fmt("%s, %.4f", status, score);
}

static void describe_flips(struct buf *out, jv old, jv new, jv flips)
{
	jv rows = JV_ARRAY(JV_ARRAY(jv_string("index"), jv_string("task"), jv_string("row_id"),
				    jv_string("was"), jv_string("now")));
	jv before = cell_of_figure(json_get(json_get(old, "metrics"), "mean"));
	jv after = cell_of_figure(json_get(json_get(new, "metrics"), "mean"));
	long long asked = fact_count(json_get(new, "rescore"), "changed");
	int count = json_length(flips);
	jv flip;

	json_each(flips, i, flip)
		json_append(&rows, JV_ARRAY(fact_text(flip, "index"), fact_text(flip, "task"),
					    fact_text(flip, "row_id"),
					    verdict_cell(json_get(flip, "before")),
					    verdict_cell(json_get(flip, "after"))));
	buf_format(out, "The score was %s and is %s; ", json_text(before), json_text(after));
	if (asked > 0)
		buf_format(out, "%lld new or changed item%s asked for, and ", asked,
			   asked == 1 ? " was" : "s were");
	buf_format(out, "%d verdict%s flipped%s\n", count, fact_plural(count), count ? ":" : ".");
	if (count)
		table_print(out, rows, "  ");
	buf_add_char(out, '\n');
	jv_free(after);
	jv_free(before);
	jv_free(rows);
}

/* `first_error` may be NULL. */
static int check_whole(jv run, const char *first_error)
{
	struct error err;

	if (fact_has_status(run, "completed"))
		return EXIT_DONE;
	error_format(&err, "some items have no verdict, so the run is not complete%s%s",
		     first_error ? "; " : "", first_error ? first_error : "");
	error_format_hint(&err, "'assay evaluation retry %.8s' asks for what they lack",
			  json_get_text(run, "run_id", ""));
	cli_report(&err);
	return EXIT_INCOMPLETE;
}

/* The exit status of a rescoring that asked the model nothing. Releases the result. */
static int finish_kept(struct job_result *result, struct reading *reading)
{
	int status = EXIT_INCOMPLETE;
	struct error err;

	if (!reading->json && !cli_quiet)
		summary_of_run(&reading->text, result->run, NULL);
	if ((reading->json ? cli_print_json(result->run, &err) : cli_print(&reading->text, &err)) <
	    0)
		cli_report(&err);
	else if (result->stopped)
		cli_report(&result->stop);
	else
		status = check_whole(result->run, result->first_error);
	job_result_release(result);
	return interrupt_signal() ? EXIT_SIGNALLED + interrupt_signal() : status;
}

static int finish_unchanged(const struct reading *reading, const struct evaluation_args *args)
{
	struct error err;
	jv run = jv_copy(reading->run);

	cli_note(
		json_length(args->tasks) || args->dataset
			? "the tasks, rows and verdicts are as they were, so nothing is recorded"
			: "the verdicts are as they were, so nothing is recorded; your edits count "
			  "only if you name them with --task or --dataset");
	json_set(&run, "flipped", jv_array());

	int printed = reading->json ? cli_print_json(run, &err) : 0;

	jv_free(run);
	return printed < 0 ? cli_refuse(&err) : check_whole(reading->run, NULL);
}

static int rescore(struct reading *reading, const struct rescoring *rescoring)
{
	struct job_result result;
	struct error err;
	jv flipped;
	int got = evaluation_rescore(&result, &flipped, reading->repo, reading->run, rescoring,
				     cli_job_observer, &err);

	if (got <= 0)
		return got < 0 ? cli_refuse(&err) : finish_unchanged(reading, &rescoring->args);
	if (!reading->json && !cli_quiet && json_given(flipped)) {
		describe_flips(&reading->text, reading->run, result.run, flipped);
		if (cli_print(&reading->text, &err) < 0)
			cli_report(&err);
	}
	json_set(&result.run, "flipped", flipped);
	return rescoring->predict_changed ? cli_job_finish(&result, reading->json)
					  : finish_kept(&result, reading);
}

int cli_evaluation_rescore(int argc, char **argv)
{
	static const struct cli_command command = {
		"evaluation rescore", "RUN [--task REF]... [--dataset FILE] [options]",
		"Score a run's replies by mended targets or rules, and record that as a new run.",
		1, 1
	};
	static const struct cli_option options[] = {
		{ CLI_OPTION("task", CLI_LIST, struct rescoring, args.tasks, "REF",
			     "take the place of the run's task of that name") },
		{ CLI_OPTION("dataset", CLI_TEXT, struct rescoring, args.dataset, "FILE",
			     "take the place of the run's rows") },
		{ CLI_OPTION("predict-changed", CLI_FLAG, struct rescoring, predict_changed, NULL,
			     "ask the model for the items that no stored reply answers") },
		{ CLI_OPTION("output", CLI_TEXT, struct rescoring, output, "DIR",
			     "the new run's directory (output/NAME_rescored/MODEL)"),
		  .letter = 'o' },
		{ CLI_OPTION("no-record", CLI_FLAG, struct rescoring, no_record, NULL,
			     "make no commit") },
		{ CLI_OPTION("strict", CLI_FLAG, struct rescoring, args.strict, NULL,
			     "refuse a placeholder that cannot be filled") },
		{ CLI_OPTION("org", CLI_TEXT, struct rescoring, args.org, "ORG",
			     "the org in which --task is looked up") },
		CLI_END,
	};
	struct rescoring rescoring = { .output = NULL };
	struct reading reading = { .json = false };
	const struct cli_group groups[] = {
		{ options, &rescoring },
		{ cli_model_options, &rescoring.args.flags },
		{ cli_judge_option, &rescoring.args.flags },
		{ cli_repo_option, (void *)&reading.repo_path },
		{ cli_json_option, &reading.json },
		{ .options = NULL },
	};
	struct error err;

	cli_parse(argc, argv, &command, groups);
	rescoring.args.repo = reading.repo_path;

	int status = reading_find(&reading, argv[0], &err) < 0 ? cli_refuse(&err)
							       : rescore(&reading, &rescoring);

	evaluation_args_release(&rescoring.args);
	reading_finish(&reading, 0, &err);
	return status;
}
