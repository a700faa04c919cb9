#ifndef MODEL_EXCHANGE_H
#define MODEL_EXCHANGE_H
#include "model/protocol.h"

/* Builds the body of a call to a model, and reads the body of the response, in any protocol. */

/* The request_default flags that the model's revision has. */
unsigned protocol_defaults(const struct model *model);
/* The whole body of a request for the ticket's `messages`, `shell` and `repeat`. Fails if an image
 * cannot be read. */
int protocol_request(jv *out, const struct model *model, jv ticket, struct error *err);
/* The body of a request that uses only the given request_default flags. */
int protocol_request_with(jv *out, const struct model *model, jv ticket, unsigned defaults,
			  struct error *err);
/*
 * The reply to the ticket in a response's body, as client_start describes it; absent if the body
 * holds none. An error that only tells what the model did counts as a reply.
 */
jv protocol_reply(const struct model *model, jv ticket, long status, jv body);
#endif
