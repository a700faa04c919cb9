#ifndef SCORE_SANDBOX_CHECK_H
#define SCORE_SANDBOX_CHECK_H
#include "score/method.h"

/* The methods that judge what an agent did. They read what its sandbox showed, which is stored in
 * the record, and so need no sandbox themselves. */
extern const struct method method_flag, method_script, method_outcome_judge,
	method_script_and_judge, method_flag_and_judge;
#endif
