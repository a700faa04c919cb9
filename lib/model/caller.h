#ifndef MODEL_CALLER_H
#define MODEL_CALLER_H
#include "base/loop.h"
#include "model/model.h"

/* Makes many calls to one model at once, and retries those whose failure may pass. */
struct caller;

/* From now on every caller tells the handler of each attempt, wait and reason. */
void caller_set_log(void (*handler)(const char *message));

/* Borrows the model, which must outlive it, and limits, of which it reads `concurrency`, `retries`,
 * `task_timeout_sec`, `stall_timeout_sec`, `rpm`, `tpm`, `max_cost` and `max_tokens_total`. */
int caller_new(struct caller **out, const struct model *model, jv limits, struct error *err);
/* Whether it would start another call now. */
bool caller_has_room(const struct caller *caller);
/*
 * Consumes ticket, whose `messages` are sent, and which comes back with the reply. A call started
 * without room waits its turn; one started after caller_stop comes back `cancelled`. If the
 * ticket has `within`, the call ends as a `timeout` after so many seconds, waits and retries
 * included. Its `label` names it in the log, and its `repeat` is added to the seed. Any tool calls
 * in the reply are its `tool_calls`, [{name, arguments}].
 *
 * If the ticket's `shell` is true, or a text that describes the tool, the model is offered a shell
 * (a program, exec/, cannot be). A reply then has:
 *   tool_calls  [{id, command}], maybe none. One that cannot be run has `error`, a sentence for
 *               the model, and no `command`.
 *   turn        {role: "assistant", content, tool_calls, native}, to be added to `messages` as it
 *               is. `native` is the turn in the protocol's own form, with its signatures.
 *               For a call that the server withheld, it is only {role, content}.
 * Each call is then answered, in order, by {role: "tool", tool_call_id, content, is_error}.
 */
void caller_start(struct caller *caller, jv ticket);
/* The calls started whose reply has not been taken. */
size_t caller_pending(const struct caller *caller);
/* Lets the calls go on, for a tenth of a second at most. */
void caller_turn(struct caller *caller);
/* The same, for no longer than `seconds`, which may be 0. */
void caller_wait(struct caller *caller, double seconds);
/* Takes a finished call, if there is one. The reply is as from reply_new, with its `cost`, or as
 * from reply_error. */
bool caller_take(jv *ticket, jv *reply, struct caller *caller);
/* So many replies that were taken still count as in flight, until they are safe. */
void caller_hold_places(struct caller *caller, size_t count);
/* The loop that caller_turn turns, for others' descriptors. */
struct loop *caller_loop(const struct caller *caller);

/* Counts a reply that was paid for earlier against the budget. Borrows it. */
void caller_spend(struct caller *caller, jv reply);
/* From now on no attempt starts; those in flight are cancelled after `seconds`. */
void caller_stop(struct caller *caller, double seconds);
/* Why it stopped by itself, if it has: the budget, or a failure that every call would meet. */
const struct error *caller_failure(const struct caller *caller);
void caller_free(struct caller *caller);
#endif
