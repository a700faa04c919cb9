#ifndef JOB_RERENDER_H
#define JOB_RERENDER_H
#include "base/stream.h"
#include "stage/evaluation_args.h"
#include "store/repo.h"

/*
 * A stored run's items, ready to be rendered again, with the request's `tasks` in the place of the
 * run's tasks of those names, and the rows of its `dataset` in the place of the run's. A mended
 * task brings its own rows if the run's were its own. The run's limit and repeats hold; its
 * sample does not, since a mended row may be drawn differently. The items keep no `index`, and
 * carry `evaluation`.
 *
 * The run's tasks must be in the cache. Borrows run, which is as from history_find. The request
 * and the evaluation must outlive the stream.
 */
int rerender_open(struct stream **out, struct repo *repo, jv run,
		  const struct evaluation_args *args, jv evaluation, struct error *err);
#endif
