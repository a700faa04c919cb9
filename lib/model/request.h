#ifndef MODEL_REQUEST_H
#define MODEL_REQUEST_H
#include "base/json.h"

/*
 * One call to a model. Members that do not apply stay zeroed. A request borrows its values, unless
 * it came from request_copy.
 *
 * The reply is as from reply_new, with its `cost`, or as from reply_error. Any tool calls in it are
 * its `tool_calls`, [{name, arguments}].
 */
struct request {
	jv judge; /* {model, settings}; absent for the tested model */
	jv messages;
	/*
	 * If true, or a text that describes the tool, the model is offered a shell. A reply then
	 * has: tool_calls  [{id, command}], maybe none. One that cannot be run has `error`, a
	 * sentence for the model, and no `command`. turn        {role: "assistant", content,
	 * tool_calls, native}, to be added to `messages` as it is. `native` is the turn in the
	 * protocol's own form, with signatures. For a call that the server withheld, it is only
	 * {role, content}. Each call is then answered, in order, by {role: "tool", tool_call_id,
	 * content, is_error}.
	 */
	jv shell;
	int64_t repeat; /* is added to the seed */
	double within;	/* if not 0, the seconds that it may take, waits and retries included */
	jv digest;	/* what its reply is stored under, and found by */
	jv label;	/* names it in the log */
};

/* The digest of all that decides the reply, apart from the tested model and its settings. */
jv request_digest(const struct request *request);
struct request request_copy(const struct request *request);
void request_release(struct request *copy);
#endif
