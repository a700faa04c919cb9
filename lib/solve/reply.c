/* One prompt, one reply. */
#include "solve/solver.h"

const struct solver solver_reply = { .name = "reply",
				     .step = solving_ask_once,
				     .makes_one_call = true };
