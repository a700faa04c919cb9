#ifndef JOB_RERUN_H
#define JOB_RERUN_H
#include "job/job.h"

/* Retry and replay: a stored run's items, put to a model again from its snapshot alone. */

/* What is asked for. Starts zeroed. */
struct rerun_options {
	const char *run;   /* as for history_find */
	const char *repo;  /* as for repo_open */
	const char *name;  /* for a replay, in place of the run's */
	bool failed;	   /* for a retry: wrong answers too */
	borrowed_jv flags; /* for player_apply */
	struct job_options job;
};

/* Makes a new run of all the items, as job_run does. */
int evaluation_replay(struct job_result *out, const struct rerun_options *asked,
		      struct job_observer observer, struct error *err);
/* Goes on with the run itself, asking for the items that are in error or missing. Returns 1 if
 * there is nothing to ask for, and then sets only out->run. */
int evaluation_retry(struct job_result *out, const struct rerun_options *asked,
		     struct job_observer observer, struct error *err);
#endif
