#ifndef CHECK_TASK_ROWS_H
#define CHECK_TASK_ROWS_H
#include "base/stream.h"

/*
 * Tries a new task on up to `most` of its rows, which have been through its `map`, and fails with
 * the first that it could not ask or score. If the task has options and `answer` names their right
 * one's column, this adds the keys to *task that read every such answer. `count_from` is 0 or 1
 * where it is known how numbers count, and else -1.
 */
int task_rows_check(jv *task, struct stream *rows, int64_t most, const char *answer, int count_from,
		    struct error *err);
#endif
