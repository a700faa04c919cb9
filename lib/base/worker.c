#include "base/worker.h"

#include <signal.h>
#include <string.h>

static void *run(void *context)
{
	struct worker *worker = context;

	worker->result = worker->work(worker->context, &worker->failure);
	return NULL;
}

int worker_start(struct worker *worker, int (*work)(void *, struct error *), void *context,
		 struct error *err)
{
	sigset_t all, before;

	*worker = (struct worker){ .work = work, .context = context };
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);

	int code = pthread_create(&worker->thread, NULL, run, worker);

	pthread_sigmask(SIG_SETMASK, &before, NULL);
	worker->is_running = code == 0;
	if (worker->is_running)
		return 0;
	error_format(err, "cannot start a thread: %s", strerror(code));
	return error_hint(err, "raise the limit on processes (ulimit -u) or on memory (ulimit -v)");
}

int worker_wait(struct worker *worker, struct error *err)
{
	if (worker->is_running)
		pthread_join(worker->thread, NULL);

	int result = worker->result;

	if (result < 0)
		*err = worker->failure;
	worker->is_running = false;
	worker->result = 0;
	return result;
}
