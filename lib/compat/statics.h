#ifndef COMPAT_STATICS_H
#define COMPAT_STATICS_H
#include "job/create.h"

/* One benchmark on one player: an evaluation that always resumes, and that wants provenance. */

/* Starts zeroed. The caller releases creation.args. */
struct statics {
	struct creation creation;
	const char *task;
	bool force, no_thinking;
	/* For the two tasks of GPTNT's that take them. */
	const char *state_split, *manual;
};

/* Calls no model and writes no run. Sets *out to what a run would be: its run_meta.json as far as
 * that is known, with `directory`, `resumes`, `items` and the first item's `messages`. */
int statics_preview(jv *out, struct statics *statics, struct error *err);
/* Runs the task, or resumes its run, and records the result. */
int statics_run(struct job_result *out, struct statics *statics, struct job_observer observer,
		struct error *err);
/* A list of [name, first line of the description]: the built-in tasks that have a dataset. */
jv statics_catalogue(void);
#endif
