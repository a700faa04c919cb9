#include "score/gate.h"

#include <math.h>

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
	long long missing = json_get_count(comparison, "missing");

	if (limit_of(gate->max_drop) >= 1 && before >= 0 && before <= 1)
		warning("a score of %.4f cannot drop by more than %s; for so many percent, divide "
			"--max-drop by 100",
			before, gate->max_drop);
	if (missing > 0)
		json_append(reasons, jv_string_fmt("the new run has no score for %lld of the "
						   "baseline's items",
						   missing));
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

int gate_judge(jv *out, const struct gate *gate, jv metrics, jv comparison, struct error *err)
{
	double score = json_number(json_get(metrics, "mean_all"));

	if (gate->min_score && isnan(score)) {
		error_format(err, "no item was scored, so --min-score has nothing to go by");
		return error_hint(err, "give the task a 'verification', or the records a 'target'");
	}

	jv reasons = jv_array();

	if (score + ROUNDING < limit_of(gate->min_score))
		json_append(&reasons, jv_string_fmt("the score %.6g is below --min-score %s", score,
						    gate->min_score));
	if (gate_compares(gate))
		add_drops(&reasons, gate, comparison);
	*out = gate_pending(gate);
	json_set(out, "passed", jv_bool(!json_length(reasons)));
	json_set(out, "reasons", reasons);
	return 0;
}
