#ifndef STAGE_ROW_IDS_H
#define STAGE_ROW_IDS_H
#include "base/counter.h"

/* Ids are counted in several tables, so that growing never holds two copies of them all. */
#define ID_TABLES 11

/* The ids that a run's rows have so far. Starts zeroed. */
struct row_ids {
	struct counter tables[ID_TABLES];
};

/* Sets *out to the id of a task's row: its `field`, which must be unique, or with NULL a hash of
 * the row and of how often it came before. */
int row_ids_make(jv *out, struct row_ids *ids, const char *task, jv row, const char *field,
		 struct error *err);
/* The row's rank in a sample. It rests on its id and not on its place, so that two tasks over the
 * same rows, in whatever order, get the same sample. */
int64_t row_ids_rank(struct row_ids *ids, const char *id, int64_t seed);
void row_ids_release(struct row_ids *ids);
#endif
