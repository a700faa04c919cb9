#include "job/control.h"

#include <time.h>

#include "job/cluster.h"
#include "run/slurm_queue.h"
#include "run/workdir.h"

#define POLL_NANOSECONDS 50000000
#define CLUSTER_POLL_SECONDS 2

int control_cancel(const char *directory, struct error *err)
{
	if (slurm_is_at_work(directory))
		return cluster_cancel(directory, err);

	int told = run_stop_holder(directory, err);

	if (told != 0)
		return told < 0 ? -1 : 0;
	error_format(err, "the run in '%s' has ended already", directory);
	return error_hint(err,
			  "'assay evaluation list --status running' shows those that have not");
}

bool control_wait(const char *directory, double seconds)
{
	double end = clock_seconds() + seconds;

	for (;;) {
		struct timespec pause = { .tv_nsec = POLL_NANOSECONDS };

		if (slurm_is_at_work(directory))
			pause.tv_sec = CLUSTER_POLL_SECONDS;
		else if (!run_is_held(directory))
			return true;
		if (clock_seconds() >= end)
			return false;
		nanosleep(&pause, NULL);
	}
}
