#ifndef JOB_RERENDER_H
#define JOB_RERENDER_H
#include "base/stream.h"
#include "run/run.h"
#include "stage/evaluation_args.h"

/*
 * A stored run's items, ready to be rendered again, with the `tasks` of `args` in the place of the
 * run's tasks of those names, and the rows of its `dataset` in the place of the run's. A new
 * task brings its own rows if the run's were its own. The run's limit and repeats hold; its
 * sample does not, since a corrected row may be drawn differently. The items keep no `index`, and
 * carry `evaluation`.
 *
 * The run's tasks must be in the cache. The run, `args`
 * and the evaluation must outlive the stream.
 */
int rerender_open(struct stream **out, const struct run *run, const struct evaluation_args *args,
		  jv evaluation, struct error *err);
#endif
