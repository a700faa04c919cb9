/* One prompt, one reply. */
#include "solve/solver.h"

static bool step(jv *out, struct solving *solving)
{
	/* The item's digest covers its messages, and saves working out another. */
	return solving_ask(out, solving,
			   (struct request){ .messages = json_get(solving->item, "messages"),
					     .digest = json_get(solving->item, "digest") },
			   NULL);
}

const struct solver solver_reply = { .name = "reply", .step = step, .makes_one_call = true };
