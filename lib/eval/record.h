#ifndef EVAL_RECORD_H
#define EVAL_RECORD_H
#include "run/run.h"
#include "store/repo.h"

/* Commits a run, of which the caller holds both locks, and sets *out to the commit's id. A run
 * that has no totals is scored first. Replies that were removed since an earlier commit are put
 * back, and totals that do not follow from the replies are refused. */
int record_run(jv *out, struct repo *repo, const struct run *run, struct error *err);
/* The same, but returns 1 and commits nothing unless the stored replies have this sum of
 * reply_checksum, which is of those that were scored. */
int record_as_scored(jv *out, struct repo *repo, const struct run *run, uint64_t checksum,
		     struct error *err);
/* Makes way for a new run in the directory. The one that is there is recorded first or, if it is a
 * shard or `repo` is NULL, moved to earlier/. */
int record_and_retire(struct repo *repo, struct run *run, struct error *err);
#endif
