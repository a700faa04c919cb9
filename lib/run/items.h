#ifndef RUN_ITEMS_H
#define RUN_ITEMS_H
#include "base/stream.h"
#include "run/run.h"

/* A run's items as whole records, in index order: each with its reply and its judgements. */

/* The records as predict wrote them. Items that have no reply are left out. */
int items_answered(struct stream **out, const struct run *run, struct error *err);
/* The records as score wrote them. An item without a verdict has the status `missing`. */
int items_scored(struct stream **out, const struct run *run, struct error *err);
/* items_scored for the run that a summary describes. */
int items_open(struct stream **out, struct repo *repo, jv summary, struct error *err);
/* Sets *out to the one of those with this index or, failing that, this row_id. */
int items_find(jv *out, struct repo *repo, jv summary, const char *id, struct error *err);
/* Scores the replies by the items' own rules, without a call, and sets *out to the metrics. They
 * are stored in `save_in`, unless that is NULL. */
int items_total(jv *out, const struct run *run, struct run *save_in, struct error *err);
#endif
