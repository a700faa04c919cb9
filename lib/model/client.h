#ifndef MODEL_CLIENT_H
#define MODEL_CLIENT_H
#include "base/loop.h"
#include "model/model.h"

/* Makes many calls to one model at once, and retries those whose failure may pass. */
struct client;

/* From now on every caller tells the handler of each attempt, wait and reason. */
void client_set_log(void (*handler)(const char *message));

/* Borrows the model, which must outlive it, and limits, of which it reads `concurrency`, `retries`,
 * `task_timeout_sec`, `stall_timeout_sec`, `rpm`, `tpm`, `max_cost` and `max_tokens_total`. */
int client_new(struct client **out, const struct model *model, jv limits, struct error *err);
/* Whether it would start another call now. */
bool client_has_room(const struct client *client);
/*
 * Consumes ticket, whose `messages` are sent, and which comes back with the reply. A call started
 * without room waits its turn; one started after client_stop comes back `cancelled`. If the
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
void client_start(struct client *client, jv ticket);
/* The calls started whose reply has not been taken. */
size_t client_pending(const struct client *client);
/* Lets the calls go on, for a tenth of a second at most. */
void client_turn(struct client *client);
/* The same, for no longer than `seconds`, which may be 0. */
void client_wait(struct client *client, double seconds);
/* Takes a finished call, if there is one. The reply is as from reply_new, with its `cost`, or as
 * from reply_error. */
bool client_take(jv *ticket, jv *reply, struct client *client);
/* So many replies that were taken still count as in flight, until they are safe. */
void client_hold_places(struct client *client, size_t count);
/* The loop that client_turn turns, for others' descriptors. */
struct loop *client_loop(const struct client *client);

/* Counts a reply that was paid for earlier against the budget. Borrows it. */
void client_spend(struct client *client, jv reply);
/* From now on no attempt starts; those in flight are cancelled after `seconds`. */
void client_stop(struct client *client, double seconds);
/* Why it stopped by itself, if it has: the budget, or a failure that every call would meet. */
const struct error *client_failure(const struct client *client);
void client_free(struct client *client);
#endif
