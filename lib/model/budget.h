#ifndef MODEL_BUDGET_H
#define MODEL_BUDGET_H
#include "model/model.h"

/* What a run may spend, and what it has. */
struct budget {
	double max_cost, max_tokens; /* infinite if there is no limit */
	double cost, tokens;
	jv prices;	/* the model's */
	bool uncounted; /* a reply came without its token counts */
	bool unpriced;	/* one came without its cost, and there are no prices */
};

/* Borrows limits, and reads `max_cost` and `max_tokens_total`. Refuses one that cannot be kept. */
int budget_init(struct budget *out, const struct model *model, jv limits, struct error *err);
/* Borrows reply. */
void budget_spend(struct budget *budget, jv reply);
/* Fails if no further call may be made. */
int budget_check(const struct budget *budget, struct error *err);
#endif
