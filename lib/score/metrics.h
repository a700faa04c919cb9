#ifndef SCORE_METRICS_H
#define SCORE_METRICS_H
#include "base/json.h"

/* A run's totals, made from its verdicts alone. */
struct metrics;

/* All that the totals need of a scored record: a line of scores.jsonl. */
jv metrics_verdict(jv record);

struct metrics *metrics_new(void);
/* The order of the verdicts makes no difference. */
void metrics_add(struct metrics *metrics, jv verdict);
/* The contents of metrics.json, for a run that was to have `total` items, as `revision` totals
 * them. */
jv metrics_finish(struct metrics *metrics, int64_t total, jv skipped_members, int revision);
void metrics_free(struct metrics *metrics);
#endif
