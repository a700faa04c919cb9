#ifndef BASE_LOOP_H
#define BASE_LOOP_H
#include "base/error.h"

/* Waits on many descriptors at once, for transfers and child processes alike. */
struct loop;

enum loop_event {
	LOOP_READ = 1,
	LOOP_WRITE = 2,
};

typedef void loop_handler(void *context, int fd, unsigned events);

int loop_new(struct loop **out, struct error *err);
/* Raises the limit on open files to `descriptors`, or fails. */
int loop_allow(size_t descriptors, struct error *err);
/* Says what fd is watched for from now on. Pass 0 as `events` before closing it. */
void loop_watch(struct loop *loop, int fd, unsigned events, loop_handler *handler, void *context);
/* Stops watching *fd, closes it, and sets it to -1. Does nothing if it is negative. */
void loop_close(struct loop *loop, int *fd);
/* Handles what is ready, first waiting for it up to `seconds` or until a signal comes. */
void loop_turn(struct loop *loop, double seconds);
void loop_free(struct loop *loop);
#endif
