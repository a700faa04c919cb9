#ifndef RUN_PARTS_H
#define RUN_PARTS_H
#include "base/stream.h"
#include "run/run.h"

/* Reads a run's records, wherever it lies. A stream must not outlive its run. */

enum run_part {
	RUN_ITEMS,
	RUN_REPLIES, /* errors too */
	RUN_JUDGEMENTS,
	RUN_VERDICTS,
};

/* A part's records, in index order; none if the run lacks that part. */
int run_part(struct stream **out, const struct run *run, enum run_part part, struct error *err);
/* Calls `visit` with each of them, until one call returns other than 0, and returns that. */
int run_each(const struct run *run, enum run_part part, stream_visitor *visit, void *context,
	     struct error *err);
/* Sets *out to a new spool with the part's records, by index. */
int run_spool(struct spool **out, const struct run *run, enum run_part part, struct error *err);
/* Whether a pipe's `score` was given a rule or a judge, which only the verdicts show. */
bool run_was_scored_by_flags(const struct run *run);
/* The items that were rendered from a task, as they were before that. */
int run_unrendered(struct stream **out, const struct run *run, struct error *err);

/* Looks a part's records up by rising index. Starts zeroed, and may be released so. */
struct run_cursor {
	struct stream *stream;
	enum run_part part;
	bool is_strict; /* a record that is passed over is a failure */
	jv ahead;
};

int run_cursor_open(struct run_cursor *cursor, const struct run *run, enum run_part part,
		    struct error *err);
/* Sets *out to the record with this index, or to absent. */
int run_cursor_take(jv *out, struct run_cursor *cursor, int64_t index, struct error *err);
void run_cursor_release(struct run_cursor *cursor);

/* All that is stored of one item. What it lacks is absent. */
struct run_entry {
	jv item, reply, judgements, verdict;
};

/* Joins a run's parts by index. */
struct run_join {
	struct stream *items;
	struct run_cursor replies, judgements, verdicts;
	struct run_entry entry; /* the one read last */
};

enum {
	JOIN_VERDICTS = 1, /* without it, they are not read */
	JOIN_STRICT = 2,   /* a record that is doubled, out of order or for no item is a failure */
};

/* The caller releases *join, also after a failure. */
int run_join_open(struct run_join *join, const struct run *run, unsigned flags, struct error *err);
/* Returns 1 and sets join->entry, or returns 0 at the end. */
int run_join_next(struct run_join *join, struct error *err);
void run_join_release(struct run_join *join);
#endif
