#ifndef SCORE_PYTHON_TEXT_H
#define SCORE_PYTHON_TEXT_H
#include "base/text.h"

/* Python's string methods, for verdicts that must equal lm-evaluation-harness's. */

bool python_is_space(int32_t character);
#endif
