#ifndef SCORE_GATE_H
#define SCORE_GATE_H
#include "base/json.h"

/* What a run must reach, as it was typed. Zeroed, it asks for nothing. */
struct gate {
	const char *min_score, *max_drop, *baseline;
	bool fail_on_regression;
};

/* Whether it can fail at all; and whether it needs a comparison for that. */
bool gate_is_set(const struct gate *gate);
bool gate_compares(const struct gate *gate);
/* Fails if a limit is no number. */
int gate_check(const struct gate *gate, struct error *err);
/* Fails for a shard, whose score is not the run's. */
int gate_refuse_shard(const struct gate *gate, struct error *err);

/* The `gate` of run_meta.json before there is a score: the limits, with `passed` null. */
jv gate_pending(const struct gate *gate);
/*
 * Sets *out to the run's `gate`, with `passed` and the `reasons` against it, from a complete run's
 * metrics and, if the gate compares, its comparison with the baseline. Fails if there is no score.
 */
int gate_judge(jv *out, const struct gate *gate, jv metrics, jv comparison, struct error *err);
#endif
