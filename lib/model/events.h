#ifndef MODEL_EVENTS_H
#define MODEL_EVENTS_H
#include "model/protocol.h"

/* Reads a stream of server-sent events into the response that they make up. */
struct events {
	const struct protocol *protocol;
	struct gathering gathering;
	struct buf data; /* of the event being read */
	size_t searched; /* bytes known to hold no end of a line */
	bool spoilt;	 /* an event was no JSON, so part of the reply is missing */
};

void events_init(struct events *events, const struct protocol *protocol);
/* Takes the whole lines out of bytes. If `last`, no more will come. An event that tells of an
 * error ends the gathering, and its body holds the error. */
void events_read(struct events *events, struct buf *bytes, bool last);
/* Whether the reply has grown past the limit. */
bool events_overflowed(const struct events *events);
/* A zeroed one may be released too. */
void events_release(struct events *events);
#endif
