/* One text, which the model continues with no chat template. Its request is of that kind. */
#include "solve/solver.h"

const struct solver solver_completion = { .name = "completion",
					  .step = solving_ask_once,
					  .makes_one_call = true };
