#include "base/loop.h"

#include <math.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <unistd.h>

struct watch {
	loop_handler *handler; /* NULL while the descriptor is not watched */
	void *context;
};

struct loop {
	int epoll;
	struct watch *watches; /* by descriptor */
	size_t capacity;
};

int loop_allow(size_t descriptors, struct error *err)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) < 0 || limit.rlim_cur >= descriptors)
		return 0;
	limit.rlim_cur = descriptors;
	if (setrlimit(RLIMIT_NOFILE, &limit) == 0)
		return 0;
	error_format(err, "this concurrency needs %zu open files, and %llu are allowed",
		     descriptors, (unsigned long long)limit.rlim_max);
	return error_hint(err, "lower --concurrency, or raise 'ulimit -n'");
}

int loop_new(struct loop **out, struct error *err)
{
	int epoll = epoll_create1(EPOLL_CLOEXEC);

	if (epoll < 0)
		return error_system(err, "cannot wait for replies");
	*out = xalloc(sizeof(**out));
	(*out)->epoll = epoll;
	return 0;
}

void loop_watch(struct loop *loop, int fd, unsigned events, loop_handler *handler, void *context)
{
	struct epoll_event event = {
		.events = (events & LOOP_READ ? EPOLLIN : 0) | (events & LOOP_WRITE ? EPOLLOUT : 0),
		.data.fd = fd,
	};

	loop->watches = xgrow(loop->watches, &loop->capacity, (size_t)fd, sizeof(struct watch));
	if (!events)
		epoll_ctl(loop->epoll, EPOLL_CTL_DEL, fd, NULL);
	else if (!loop->watches[fd].handler ||
		 epoll_ctl(loop->epoll, EPOLL_CTL_MOD, fd, &event) < 0)
		epoll_ctl(loop->epoll, EPOLL_CTL_ADD, fd, &event);
	loop->watches[fd] = (struct watch){ events ? handler : NULL, context };
}

void loop_close(struct loop *loop, int *fd)
{
	if (*fd < 0)
		return;
	loop_watch(loop, *fd, 0, NULL, NULL);
	close(*fd);
	*fd = -1;
}

void loop_turn(struct loop *loop, double seconds)
{
	struct epoll_event ready[256];
	int count = epoll_wait(loop->epoll, ready, ARRAY_SIZE(ready),
			       seconds > 0 ? (int)ceil(fmin(seconds, 3600) * 1000) : 0);

	for (int i = 0; i < count; i++) {
		struct watch watch = loop->watches[ready[i].data.fd];
		/* A hang-up or an error shows in the handler's next read or write. */
		unsigned events = (ready[i].events & ~(uint32_t)EPOLLOUT ? LOOP_READ : 0) |
				  (ready[i].events & EPOLLOUT ? LOOP_WRITE : 0);

		if (watch.handler)
			watch.handler(watch.context, ready[i].data.fd, events);
	}
}

void loop_free(struct loop *loop)
{
	if (!loop)
		return;
	close(loop->epoll);
	free(loop->watches);
	free(loop);
}
