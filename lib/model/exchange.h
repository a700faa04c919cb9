#ifndef MODEL_EXCHANGE_H
#define MODEL_EXCHANGE_H
#include "model/protocol.h"
#include "model/request.h"

/* Builds the body of a call to a model, and reads the body of the response, in any protocol. */

/* The request_default flags that the model's revision has. */
unsigned protocol_defaults(const struct model *model);
/* The protocol in which the request is made. The model must have one for its kind. */
const struct protocol *protocol_of(const struct model *model, const struct request *request);
/* The whole body of a request. Fails if an image cannot be read. */
int protocol_request(jv *out, const struct model *model, const struct request *request,
		     struct error *err);
/* The body of a request that uses only the given request_default flags. */
int protocol_request_with(jv *out, const struct model *model, const struct request *request,
			  unsigned defaults, struct error *err);
/*
 * The reply in a response's body, as model/request.h describes it; absent if the body
 * holds none. An error that only tells what the model did counts as a reply.
 */
jv protocol_reply(const struct model *model, const struct request *request, long status, jv body);
#endif
