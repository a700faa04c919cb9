#ifndef BASE_WORKER_H
#define BASE_WORKER_H
#include <pthread.h>

#include "base/error.h"

/*
 * Work for another core, while its sender goes on. It must touch no JSON value, since libjq
 * counts references without a lock, and must not warn. Signals still come to the sender.
 */
struct worker {
	int (*work)(void *context, struct error *err);
	void *context;

	pthread_t thread;
	bool is_running;
	int result;
	struct error failure;
};

/* Does nothing if there is no room for a thread; `is_running` tells. */
void worker_start(struct worker *worker, int (*work)(void *, struct error *), void *context);
/* The same, but then does the work itself. */
void worker_run(struct worker *worker, int (*work)(void *, struct error *), void *context);
/* Waits for the work, and returns what it did; 0 if none was sent since the last wait. */
int worker_wait(struct worker *worker, struct error *err);
#endif
