#ifndef JOB_FINISH_H
#define JOB_FINISH_H
#include "job/gating.h"
#include "stage/score.h"

/* The end of every run: its totals are stored, its gate is judged, and it is committed. */

/* How a run is finished. Each member may be left zeroed. */
struct finish {
	struct repo *repo; /* where it is committed */
	/* The stage that has just scored all its replies. Without one, the stored replies are
	 * scored by their tasks' own rules, with no call. */
	struct score_stage *scores;
	bool keeps_totals; /* stored totals stand, if they follow from the stored replies */
	const struct gating *gating;
};

/*
 * Sets *summary to the run's, with any `comparison` with the baseline, and *gate to the gate's
 * verdict or absent, also when it fails. A run that cannot be scored is committed all the same,
 * since its replies were paid for. The caller holds both of the run's locks if there is a `repo`.
 * `run` is NULL for a pipe that keeps no run.
 */
int run_finish(jv *summary, jv *gate, struct run *run, const struct finish *how, struct error *err);

/* Commits a run as it stands, and sets *out to the commit's id. */
int run_record(jv *out, struct repo *repo, struct run *run, struct error *err);
/* Makes way for a new run in the directory. The one that is there is recorded first or, if it is a
 * shard or `repo` is NULL, moved to earlier/. */
int run_record_and_retire(struct repo *repo, struct run *run, struct error *err);
#endif
