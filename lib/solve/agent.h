#ifndef SOLVE_AGENT_H
#define SOLVE_AGENT_H
#include "model/client.h"

/*
 * Answers the items that need a sandbox. It makes its calls through predict's caller, so that
 * limits and budgets count each of them, and runs its programs on client_loop(). Its tickets have
 * no key `item`, which marks predict's own.
 */
struct agent;

/* Is told what to store for an item that is under way, whenever a kill would lose something. */
struct agent_keeper {
	void (*keep)(void *context, jv item, jv reply); /* Borrows item and consumes reply. */
	void *context;
};

/*
 * If any of the pinned `tasks` needs a sandbox, this checks all that can be checked before a call.
 * Borrows everything; the model and the caller must outlive it. Of evaluation it reads
 * `concurrency`, `max_steps`, `task_timeout_sec` and `secrets`.
 */
int agent_new(struct agent **out, const struct model *model, struct client *client, jv evaluation,
	      jv tasks, struct error *err);
void agent_keep_with(struct agent *self, struct agent_keeper keeper);
/* Borrows item. */
bool agent_wants(jv item);
/* Whether it would start another item now. */
bool agent_has_room(const struct agent *self);
/* Consumes item. Borrows `earlier`, the item's stored error or absent, whose `turns` are used in
 * place of calls for as long as they fit. */
void agent_start(struct agent *self, jv item, jv earlier);
/* Consumes a ticket that it gave to client_start, and the reply to it. */
void agent_answer(struct agent *self, jv ticket, jv reply);
/* Moves its items on, and takes one that has ended, if there is one. Call it after each turn of the
 * loop until it returns false. The reply is as from reply_new or reply_error, with `usage` and
 * `cost` summed over the item's calls. */
bool agent_take(jv *item, jv *reply, struct agent *self);
/* The items started and not yet taken. */
size_t agent_pending(const struct agent *self);
/* No more calls will be made: items are to end within `seconds`, which may be infinite. The
 * earliest time holds. */
void agent_stop(struct agent *self, double seconds);
void agent_free(struct agent *self);
#endif
