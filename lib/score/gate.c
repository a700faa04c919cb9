#include "score/gate.h"

#include <math.h>

#include "score/headline.h"
#include "spec/schema.h"

#define SIGNIFICANCE 0.05
/* Fewer pairs than this, all lost, still give McNemar's test a p-value above that. */
#define FEWEST_LOSSES 6
/* So that 0.8 to 0.7 is a drop of 0.1 and no more. */
#define ROUNDING 1e-9

bool gate_compares(const struct gate *gate)
{
	return gate->max_drop || gate->fail_on_regression;
}

bool gate_is_set(const struct gate *gate)
{
	return gate->min_score || gate_compares(gate);
}

/* Sets *out to NAN where no limit is given. */
static int read_limit(double *out, const char *text, double min, struct error *err)
{
	const struct field field = { .kind = FIELD_NUMBER, .min = min, .max = 1e15 };
	jv given = json_from_text(text), value = jv_null();
	int result = text ? field_read(&value, &field, given, err) : 0;

	*out = json_number(value);
	jv_free(given);
	if (result == 0)
		return 0;
	error_format(err, "expected a number%s, found '%s'", min == 0 ? " from 0" : "", text);
	return error_hint(err, "write a share as a fraction: 0.05 for 5%%");
}

int gate_check(const struct gate *gate, struct error *err)
{
	double limit;

	if (read_limit(&limit, gate->min_score, -1e15, err) < 0)
		return error_prefix(err, "--min-score");
	if (read_limit(&limit, gate->max_drop, 0, err) < 0)
		return error_prefix(err, "--max-drop");
	return 0;
}

int gate_refuse_shard(const struct gate *gate, struct error *err)
{
	if (!gate_is_set(gate) && !gate->baseline)
		return 0;
	error_format(err, "a shard has only a part of the items, so it cannot be held to a gate");
	return error_hint(err,
			  "merge the shards, then run 'assay evaluation compare' with the gate");
}

static double limit_of(const char *text)
{
	struct error checked_before;
	double limit;

	read_limit(&limit, text, -1e15, &checked_before);
	return limit;
}

jv gate_pending(const struct gate *gate)
{
	return JSON_OBJECT({ "passed", jv_null() }, { "reasons", jv_array() },
			   { "min_score", json_from_number(limit_of(gate->min_score)) },
			   { "max_drop", json_from_number(limit_of(gate->max_drop)) },
			   { "fail_on_regression", jv_bool(gate->fail_on_regression) });
}

static void warn_if_blind(jv comparison)
{
	long long pairs = json_get_count(comparison, "pairs");
	double passed = round(json_number(json_get(comparison, "mean_a")) * (double)pairs);

	if (json_has_text(comparison, "test", "mcnemar")) {
		if (passed < FEWEST_LOSSES)
			warning("too few items for --fail-on-regression ever to fail: it takes %d "
				"losses, and the baseline passed %.0f of %lld; add items, or use "
				"--max-drop",
				FEWEST_LOSSES, passed, pairs);
	} else if (json_get_count(comparison, "clusters") < FEWEST_LOSSES) {
		warning("too few items for --fail-on-regression: with %lld independent ones, even "
			"the loss of all is not significant; add items, or use --max-drop",
			(long long)json_get_count(comparison, "clusters"));
	}
}

static void add_drops(jv *reasons, const struct gate *gate, jv comparison)
{
	double drop = -json_number(json_get(comparison, "difference"));
	double p = json_number(json_get(comparison, "p_value"));
	double before = json_number(json_get(comparison, "mean_a"));

	if (limit_of(gate->max_drop) >= 1 && before >= 0 && before <= 1)
		warning("a score of %.4f cannot drop by more than %s; for so many percent, divide "
			"--max-drop by 100",
			before, gate->max_drop);
	if (drop > limit_of(gate->max_drop) + ROUNDING)
		json_append(reasons, jv_string_fmt("the score dropped by %.4f, more than "
						   "--max-drop %s",
						   drop, gate->max_drop));
	if (gate->fail_on_regression && drop > 0 && p < SIGNIFICANCE)
		json_append(reasons, jv_string_fmt("the score dropped by %.4f, which is "
						   "significant (p = %.3g)",
						   drop, p));
	else if (gate->fail_on_regression)
		warn_if_blind(comparison);
}

/* `figure` is a member of a comparison's `corpus`. */
static void add_figure_drops(jv *reasons, const struct gate *gate, const char *name, jv figure,
			     bool is_score)
{
	bool lower_is_better = json_is_true(json_get(figure, "lower_is_better"));
	double drop = json_number(json_get(figure, "difference")) * (lower_is_better ? 1 : -1);
	double p = json_number(json_get(figure, "p_value"));
	const char *moved = lower_is_better ? "rose" : "dropped";

	if (!json_has(figure, "b"))
		json_append(reasons, jv_string_fmt("the new run has no value for %s", name));
	if (is_score && drop > limit_of(gate->max_drop) + ROUNDING)
		json_append(reasons, jv_string_fmt("%s %s by %.4f, more than --max-drop %s", name,
						   moved, drop, gate->max_drop));
	if (!is_score && gate->max_drop && !gate->fail_on_regression)
		warning("--max-drop is in the score's units, so it leaves out %s; add "
			"--fail-on-regression for that",
			name);
	if (gate->fail_on_regression && drop > 0 && p < SIGNIFICANCE)
		json_append(reasons, jv_string_fmt("%s %s by %.4f, which is significant (p = %.3g)",
						   name, moved, drop, p));
	else if (gate->fail_on_regression && json_get_count(figure, "pairs") < FEWEST_LOSSES)
		warning("too few items for --fail-on-regression ever to fail on %s; add items, or "
			"use --max-drop",
			name);
}

static void add_comparison(jv *reasons, const struct gate *gate, jv comparison)
{
	long long missing = json_get_count(comparison, "missing");
	bool has_scores = json_has(comparison, "difference"), is_score = !has_scores;
	jv name, figure;

	if (missing > 0)
		json_append(reasons, jv_string_fmt("the new run has no score for %lld of the "
						   "baseline's items",
						   missing));
	if (has_scores)
		add_drops(reasons, gate, comparison);
	json_each_member(json_get(comparison, "corpus"), name, figure) {
		if (!json_is_true(json_get(figure, "primary")))
			continue;
		add_figure_drops(reasons, gate, json_text(name), figure, is_score);
		is_score = false;
	}
}

static void add_figure_limit(jv *reasons, const struct gate *gate, struct headline score)
{
	double shortfall =
		(limit_of(gate->min_score) - score.value) * (score.lower_is_better ? -1 : 1);

	if (isnan(score.value))
		json_append(reasons, jv_string_fmt("the run has no value for %s", score.figure));
	else if (shortfall > ROUNDING)
		json_append(reasons,
			    jv_string_fmt("%s %.6g is %s --min-score %s%s", score.figure,
					  score.value, score.lower_is_better ? "above" : "below",
					  gate->min_score,
					  score.lower_is_better ? ", and lower is better" : ""));
}

int gate_judge(jv *out, const struct gate *gate, jv metrics, jv comparison, struct error *err)
{
	struct headline headline = headline_of(metrics);
	double score = json_number(json_get(metrics, "mean_all"));

	if (gate->min_score && isnan(score) && !headline.figure) {
		error_format(err, "no item was scored, so --min-score has nothing to go by");
		return error_hint(err, "give the task a 'verification', or the records a 'target'");
	}

	jv reasons = jv_array();

	if (gate->min_score && headline.figure)
		add_figure_limit(&reasons, gate, headline);
	else if (score + ROUNDING < limit_of(gate->min_score))
		json_append(&reasons, jv_string_fmt("the score %.6g is below --min-score %s", score,
						    gate->min_score));
	if (gate_compares(gate))
		add_comparison(&reasons, gate, comparison);
	*out = gate_pending(gate);
	json_set(out, "passed", jv_bool(!json_length(reasons)));
	json_set(out, "reasons", reasons);
	return 0;
}
