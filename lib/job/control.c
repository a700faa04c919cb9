#include "job/control.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>

#include "base/file.h"
#include "eval/cluster.h"
#include "run/run.h"

#define POLL_NANOSECONDS 50000000
#define CLUSTER_POLL_SECONDS 2

/* On a shared file system a lock's process id may be another machine's, and so a stranger's here.
 */
static bool has_open(long pid, const char *path)
{
	char *directory = xformat("/proc/%ld/fd", pid);
	jv names = directory_names(directory), name;
	struct stat wanted, found;
	bool exists = stat(path, &wanted) == 0, open = false;

	json_each(names, i, name) {
		char *link = path_join(directory, json_text(name));

		open = open || (exists && stat(link, &found) == 0 &&
				found.st_dev == wanted.st_dev && found.st_ino == wanted.st_ino);
		free(link);
	}
	jv_free(names);
	free(directory);
	return open;
}

/* Returns 1 if the lock's holder has been told, and 0 if it has none. */
static int tell_holder(const char *directory, const char *lock, struct error *err)
{
	char *path = path_join(directory, lock);
	int result = 0;
	long pid;

	if (file_lock_holder(&pid, path) && pid > 0 && has_open(pid, path)) {
		result = kill((pid_t)pid, SIGTERM) == 0 || errno == ESRCH
				 ? 1
				 : error_system(err, "cannot stop the process %ld", pid);
	} else if (file_lock_holder(&pid, path)) {
		error_format(err, "the run in '%s' is held by another user, or on another machine",
			     directory);
		result = error_hint(err, "cancel it there");
	}
	free(path);
	return result;
}

int control_cancel(const char *directory, struct error *err)
{
	if (cluster_is_at_work(directory))
		return cluster_cancel(directory, err);

	/* In a pipe, score ends by itself once predict has, with all that was answered. */
	int told = tell_holder(directory, RUN_PREDICT_LOCK, err);

	if (told == 0)
		told = tell_holder(directory, RUN_SCORE_LOCK, err);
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

		if (cluster_is_at_work(directory))
			pause.tv_sec = CLUSTER_POLL_SECONDS;
		else if (!run_is_held(directory))
			return true;
		if (clock_seconds() >= end)
			return false;
		nanosleep(&pause, NULL);
	}
}
