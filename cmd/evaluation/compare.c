#include <errno.h>

#include "check/compare.h"
#include "cli/gate.h"
#include "evaluation/verbs.h"
#include "run/history.h"
#include "run/shard.h"
#include "view/comparison.h"

static struct gate gate;
static int64_t limit = COMPARISON_LISTED;

static const struct cli_option own_options[] = {
	{ CLI_SETS("limit", CLI_COUNT, limit, "N", "list this many losses, and as many wins (10)"),
	  .field = { .min = 0, .max = MAX_ITEMS } },
	CLI_END,
};

const struct cli_group compare_groups[] = {
	{ CLI_GATE_WITHOUT_BASELINE, &gate },
	{ own_options, NULL },
	{ .options = NULL },
};

/* A gate is never judged on an incomplete run. Returns the exit status. */
static int check_complete(jv run)
{
	jv metrics = json_get(run, "metrics");
	struct error err;

	if (json_is_true(json_get(metrics, "complete")))
		return EXIT_DONE;
	error_format(&err, "the run %.8s is incomplete, so the gate is not judged",
		     json_get_text(run, "run_id", ""));
	error_format_hint(&err, "finish it with 'assay evaluation retry %.8s'",
			  json_get_text(run, "run_id", ""));
	cli_report(&err);
	return EXIT_INCOMPLETE;
}

static int print(struct verb *verb, jv comparison, struct error *err)
{
	static bool printed;

	verb->value = jv_copy(comparison);
	buf_add_text(&verb->text, printed ? "\n" : "");
	comparison_describe(&verb->text, comparison, limit);
	printed = true;
	return verb_print(verb, err);
}

/* Returns the exit status. */
static int compare_with(struct verb *verb, const struct row_scores *first, jv run)
{
	bool gated = gate_is_set(&gate);
	int status = gated ? check_complete(run) : EXIT_DONE;
	jv comparison = jv_invalid(), verdict = jv_invalid();
	struct row_scores *other = NULL;
	struct error err;

	if (status == EXIT_DONE && gate_compares(&gate))
		status = check_complete(first->run);
	if (row_scores_read(&other, verb->repo, run, &err) < 0 ||
	    compare_row_scores(&comparison, first, other, &err) < 0 ||
	    (gated && status == EXIT_DONE &&
	     gate_judge(&verdict, &gate, json_get(run, "metrics"), comparison, &err) < 0)) {
		cli_report(&err);
		status = status ? status : EXIT_REFUSED;
	} else {
		bool speak = verb->json || !cli_quiet || json_length(json_get(verdict, "reasons"));

		json_set(&comparison, "gate", json_or_null(verdict));
		if (speak && print(verb, comparison, &err) < 0 && err.system_code != EPIPE)
			status = cli_refuse(&err);
		status = status ? status : cli_gate_status(verdict);
		if (status == EXIT_DONE && gated)
			cli_note("the gate passed");
	}
	row_scores_free(other);
	jv_free(comparison);
	jv_free(verdict);
	return status;
}

static int find_runs(jv *runs, struct verb *verb, char **names, struct error *err)
{
	jv run;

	if (gate_check(&gate, err) < 0 || verb_open_repo(verb, err) < 0)
		return -1;
	for (; *names; names++) {
		if (history_find(&run, verb->repo, *names, err) < 0)
			return -1;
		json_append(runs, run);
		if (run_is_shard(run) && gate_refuse_shard(&gate, err) < 0)
			return error_prefix(err, "%s", *names);
	}
	return 0;
}

int cmd_compare(struct verb *verb, char **args, struct error *err)
{
	struct row_scores *first = NULL;
	jv runs = jv_array();
	int result = find_runs(&runs, verb, args, err) < 0
			     ? -1
			     : row_scores_read(&first, verb->repo, json_at(runs, 0), err);

	for (int i = 1; result == 0 && i < json_length(runs); i++) {
		int status = compare_with(verb, first, json_at(runs, i));

		verb->status = status > verb->status ? status : verb->status;
	}
	row_scores_free(first);
	jv_free(runs);
	return result;
}
