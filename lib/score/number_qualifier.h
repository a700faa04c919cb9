#ifndef SCORE_NUMBER_QUALIFIER_H
#define SCORE_NUMBER_QUALIFIER_H
#include "base/json.h"
#include "score/term.h"

/*
 * *answer is the reply's last number. If that only qualifies an earlier number of its sentence, as
 * the 3 of "$5 per month for 3 months" does, sets *answer to the earlier one. A doubtful case is
 * left alone. The reply is as number_text_make leaves it, and the record gives the question.
 */
void number_skip_qualifiers(struct term *answer, struct span reply, borrowed_jv record);
#endif
