#ifndef MODEL_SSE_H
#define MODEL_SSE_H
#include "model/protocol.h"

/* Reads a stream of server-sent events into the response that they make up. */
struct sse {
	const struct protocol *protocol;
	struct stream_state state;
	struct buf data; /* of the event being read */
	size_t searched; /* bytes known to hold no end of a line */
	bool spoilt;	 /* an event was no JSON, so part of the reply is missing */
};

void sse_init(struct sse *sse, const struct protocol *protocol);
/* Takes the whole lines out of bytes. If `last`, no more will come. An event that tells of an
 * error ends the stream, and its body holds the error. */
void sse_read(struct sse *sse, struct buf *bytes, bool last);
/* Whether the reply has grown past the limit. */
bool sse_overflowed(const struct sse *sse);
/* A zeroed one may be released too. */
void sse_release(struct sse *sse);
#endif
