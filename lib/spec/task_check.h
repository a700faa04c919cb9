#ifndef SPEC_TASK_CHECK_H
#define SPEC_TASK_CHECK_H
#include "base/json.h"

/* What `task validate` has to say of a task that loads: a list of {level, message}, where the level
 * is "error", "warning" or "info". */
jv task_findings(jv task, const char *folder);
void finding_add(jv *findings, const char *level, const char *format, ...) PRINTF_LIKE(3, 4);
#endif
