#ifndef STAGE_DOCKET_H
#define STAGE_DOCKET_H
#include "score/scorer.h"

/* The score stage's dealings with judges: whom it may ask, and what becomes of their replies. */
struct docket {
	struct panel *panel; /* NULL until a judge is needed */
	char *directory;     /* where replies are kept, or NULL */
	jv limits;	     /* over those in a record's `evaluation` */
	jv programs;	     /* the exec/ models that the user has named, as keys */
};

/* Borrows its arguments. Fails if a judge of the rule could not be called. */
int docket_invite(struct docket *docket, struct scorer *scorer, jv rule, jv evaluation,
		  struct error *err);
/* Gives the trial's record the replies that are stored for its index. */
int docket_recall(struct docket *docket, struct item_state *state, struct error *err);
/* Puts the trial's questions, and adds their number to *waiting. Each comes back from the panel
 * with this `ticket`. */
int docket_ask(int *waiting, struct docket *docket, struct item_state *state, int64_t ticket,
	       struct error *err);
/* Consumes reply, adds it to the record's `judgements`, and stores those. Borrows question. */
int docket_file(struct docket *docket, struct item_state *state, jv question, jv reply,
		struct error *err);
/* {calls, usage, cost} of the replies to the trial's questions; absent if there are none. */
jv docket_spending(const struct item_state *state);
void docket_release(struct docket *docket);
#endif
