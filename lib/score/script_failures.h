#ifndef SCORE_SCRIPT_FAILURES_H
#define SCORE_SCRIPT_FAILURES_H
#include "base/json.h"

/* Notices a verification script that fails every item in the same way, as a broken one does. */

/* Adds how a scored record's script ended to *tasks, which starts absent. */
void script_failures_add(jv *tasks, jv record);
/* Warns of each task whose script ran for several items and failed them all alike. */
void script_failures_warn(jv tasks);
#endif
