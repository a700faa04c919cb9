#ifndef SCORE_PANEL_H
#define SCORE_PANEL_H
#include "base/json.h"

/* Puts questions to the judges that they name, through the same callers that predict uses. */
struct panel;

/* Borrows limits, which are as for client_new. */
struct panel *panel_new(jv limits);
/* Borrows who, {model, settings}. Fails if that judge could not be called. */
int panel_invite(struct panel *panel, jv who, struct error *err);
/* Consumes question: such a judge's keys, `messages`, and whatever else is to come back. */
int panel_ask(struct panel *panel, jv question, struct error *err);
/* Lets the calls go on. If `wait`, and none has ended, that may take a tenth of a second. */
void panel_turn(struct panel *panel, bool wait);
/* Takes a question that has its reply or error. After a stop, one that was never put comes back
 * with an absent reply. */
bool panel_take(jv *question, jv *reply, struct panel *panel);
/* No more calls start; those in flight are cancelled after `seconds`. */
void panel_stop(struct panel *panel, double seconds);
/* Why a judge is asked no more, if it has met a failure that every call would meet. */
const struct error *panel_failure(const struct panel *panel);
void panel_free(struct panel *panel);
#endif
