#include <errno.h>

#include "check/compare.h"
#include "cli/gate.h"
#include "cli/groups.h"
#include "eval/history.h"
#include "evaluation/verbs.h"
#include "run/shard.h"
#include "view/comparison.h"

struct comparing {
	struct gate gate;
	const char *repo_path;
	int64_t limit;
	bool json, printed;
	struct repo *repo;
	struct row_scores *first;
};

static const struct cli_option own_options[] = {
	{ CLI_OPTION("limit", CLI_COUNT, struct comparing, limit, "N",
		     "list this many losses, and as many wins (10)"),
	  .field = { .min = 0, .max = MAX_ITEMS } },
	CLI_END,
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

static int print(struct comparing *self, jv comparison, struct error *err)
{
	struct buf text = BUF_INIT;

	if (self->json)
		return cli_print_json(comparison, err);
	buf_add_text(&text, self->printed ? "\n" : "");
	comparison_describe(&text, comparison, self->limit);
	self->printed = true;
	return cli_print(&text, err);
}

static int compare_with(struct comparing *self, jv run)
{
	bool gated = gate_is_set(&self->gate);
	int status = gated ? check_complete(run) : EXIT_DONE;
	jv comparison = jv_invalid(), verdict = jv_invalid();
	struct row_scores *other = NULL;
	struct error err;

	if (status == EXIT_DONE && gate_compares(&self->gate))
		status = check_complete(self->first->run);
	if (row_scores_read(&other, self->repo, run, &err) < 0 ||
	    compare_row_scores(&comparison, self->first, other, &err) < 0 ||
	    (gated && status == EXIT_DONE &&
	     gate_judge(&verdict, &self->gate, json_get(run, "metrics"), comparison, &err) < 0)) {
		cli_report(&err);
		status = status ? status : EXIT_REFUSED;
	} else {
		bool speak = self->json || !cli_quiet || json_length(json_get(verdict, "reasons"));

		json_set(&comparison, "gate", json_or_null(verdict));
		if (speak && print(self, comparison, &err) < 0 && err.system_code != EPIPE)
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

static int find_runs(jv *runs, struct comparing *self, char **names, struct error *err)
{
	jv run;

	if (gate_check(&self->gate, err) < 0 ||
	    repo_open_if_any(&self->repo, self->repo_path, err) < 0)
		return -1;
	for (; *names; names++) {
		if (history_find(&run, self->repo, *names, err) < 0)
			return -1;
		json_append(runs, run);
		if (run_is_shard(run) && gate_refuse_shard(&self->gate, err) < 0)
			return error_prefix(err, "%s", *names);
	}
	return row_scores_read(&self->first, self->repo, json_at(*runs, 0), err);
}

int cli_evaluation_compare(int argc, char **argv)
{
	static const struct cli_command command = {
		"evaluation compare", "A B [C...] [options]",
		"Compare each later run with A, item by item: did it get better, and is that more "
		"than noise?",
		2, -1
	};
	struct comparing self = { .limit = COMPARISON_LISTED };
	const struct cli_group groups[] = {
		{ CLI_GATE_WITHOUT_BASELINE, &self.gate },
		{ own_options, &self },
		{ cli_repo_option, (void *)&self.repo_path },
		{ cli_json_option, &self.json },
		{ .options = NULL },
	};
	struct error err;
	int status = EXIT_DONE;

	cli_parse(argc, argv, &command, groups);

	jv runs = jv_array();

	if (find_runs(&runs, &self, argv, &err) < 0)
		status = cli_refuse(&err);
	for (int i = 1; self.first && i < json_length(runs); i++) {
		int own = compare_with(&self, json_at(runs, i));

		status = own > status ? own : status;
	}
	row_scores_free(self.first);
	repo_free(self.repo);
	jv_free(runs);
	return status;
}
