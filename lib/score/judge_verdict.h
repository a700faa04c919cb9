#ifndef SCORE_JUDGE_VERDICT_H
#define SCORE_JUDGE_VERDICT_H
#include "base/text.h"

/* A judge's own verdict on the work: 1 for a pass, 0 for a fail, and -1 if its reply has none. */
int judge_verdict(struct span reply, struct span work);
int judge_verdict_v1(struct span reply, struct span work);
#endif
