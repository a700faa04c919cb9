#ifndef BASE_WORKER_H
#define BASE_WORKER_H
#include <pthread.h>

#include "base/error.h"

/*
 * A function that runs on a thread of its own. It must touch no JSON value, since libjq counts
 * references without a lock, and must not warn. The thread receives no signals.
 */
struct worker {
	int (*work)(void *context, struct error *err);
	void *context;

	pthread_t thread;
	bool is_running;
	int result;
	struct error failure;
};

/* Calls `work` with `context` on a new thread. */
int worker_start(struct worker *worker, int (*work)(void *, struct error *), void *context,
		 struct error *err);
/* Joins the thread and returns its function's result; 0 if no thread is running. */
int worker_wait(struct worker *worker, struct error *err);
#endif
