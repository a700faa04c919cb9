#ifndef EVAL_REUSE_H
#define EVAL_REUSE_H
#include "base/stream.h"
#include "store/repo.h"

/*
 * Finds the stored item whose reply answers a new item too: one of the same task and repeat, with
 * the same messages. Where a sandbox had a part, all that went into the sandbox must be the same
 * as well. The tasks must be in the cache. Every function borrows its jv arguments.
 */
struct reuse;

/* `run` is as from history_find. */
int reuse_new(struct reuse **out, struct repo *repo, jv run, struct error *err);
/* Sets *out to that stored item's index, or to -1. No index is given twice. */
int reuse_take(int64_t *out, struct reuse *reuse, jv item, struct error *err);
/* The index of the run's item of this one's task, row_id and repeat; -1 if it had none. */
int64_t reuse_find_row(const struct reuse *reuse, jv item);
/* How many items the run has. */
int64_t reuse_count(const struct reuse *reuse);
void reuse_free(struct reuse *reuse);
#endif
