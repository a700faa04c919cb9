#ifndef CHECK_DOCTOR_H
#define CHECK_DOCTOR_H
#include "base/json.h"

/*
 * Checks the set-up, and returns a list of {check, status, message, hint}. The status is "ok",
 * "fault", "warning" for what only some tasks need, or "skipped". If the command's `flags` name a
 * player or a model, it gets one short call.
 */
jv doctor_examine(const char *repo, jv flags);
#endif
