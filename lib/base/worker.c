#include "base/worker.h"

#include <signal.h>

static void *run(void *context)
{
	struct worker *worker = context;

	worker->result = worker->work(worker->context, &worker->failure);
	return NULL;
}

void worker_start(struct worker *worker, int (*work)(void *, struct error *), void *context)
{
	sigset_t all, before;

	*worker = (struct worker){ .work = work, .context = context };
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	worker->is_running = pthread_create(&worker->thread, NULL, run, worker) == 0;
	pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void worker_run(struct worker *worker, int (*work)(void *, struct error *), void *context)
{
	worker_start(worker, work, context);
	/* A limit on processes or memory may leave no room for a thread. */
	if (!worker->is_running)
		run(worker);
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
