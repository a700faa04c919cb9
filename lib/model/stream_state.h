#ifndef MODEL_STREAM_STATE_H
#define MODEL_STREAM_STATE_H
#include "base/json.h"

/* A response that a protocol is putting together from a stream's events. */
struct stream_state {
	jv body;     /* once it has ended, what an unstreamed response would have been */
	jv message;  /* an object for the protocol's own use */
	jv parts;    /* a list for the protocol's own use */
	size_t size; /* the bytes that the reply has grown to */
	bool ended;
};

/* Adds a piece of text to the end of the object's member. */
void stream_add_text(struct stream_state *state, jv *object, const char *key, jv piece);
/* Adds the elements of a list to the end of the object's member. */
void stream_add_list(struct stream_state *state, jv *object, const char *key, jv more);
/* Adds to `size` the bytes of a value that is kept whole. */
void stream_count(struct stream_state *state, jv value);
/* Takes an object out of the parts, to be changed in place and set again; a new one if there is
 * none. An index out of bounds becomes the next one free. */
jv stream_take_part(struct stream_state *state, int64_t *index);
#endif
