#ifndef SCORE_JUDGE_H
#define SCORE_JUDGE_H
#include "score/method.h"

/* For the methods that ask a model whether something meets the rubric in the check's `judge`. */

/* Fails if the check's `judge` is malformed, or lacks a rubric that it needs. */
int judge_check_rule(jv check, bool needs_rubric, struct error *err);
/* Fails if the rubric has a placeholder that the item cannot fill. */
int judge_check_item(struct check_context *ctx, struct error *err);
/* Asks the judge about `work` and sets the score, or returns GRADE_WAITING. `noun` says what the
 * work is, such as "answer" or "transcript". The default rubric may be NULL. */
int judge_grade(struct check_context *ctx, const char *default_rubric, const char *noun,
		struct span work, struct error *err);
/* Sets *out to the judge's {model, settings}. Fails if it names no model. */
int judge_model(jv *out, jv check, struct error *err);
#endif
