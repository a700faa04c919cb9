#ifndef DATA_ROWS_H
#define DATA_ROWS_H
#include "base/stream.h"

/* Opens the rows of a `dataset` block, after its `map`: those of the pinned source, which must not
 * have changed, or the block's own if the pin has no source. The stream says where each row came
 * from; `name` is what it calls the block's own. The task, which may be absent, decides the
 * revision of the rules and which images are read. */
int rows_open_for(struct stream **out, jv task, jv block, jv pin, const char *name,
		  struct error *err);
/*
 * To be called after each row. Once a large source looks as if it might have more than `most`, this
 * counts them, which is much quicker than reading them. If it has, the error is that of `refuse`,
 * at the first row too many. Rows after a `map` are not counted.
 */
int rows_check_count(struct stream *rows, int64_t most, int (*refuse)(struct error *err),
		     struct error *err);

/* Returns the pin without what holds only on this machine; absent if that is all. */
jv rows_recorded_pin(jv pin);
#endif
