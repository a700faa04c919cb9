#ifndef RUN_BEGIN_H
#define RUN_BEGIN_H
#include "base/spool.h"
#include "base/stream.h"
#include "run/run.h"

/*
 * Starts a run in the directory, or resumes the one that is there; run->meta then describes it.
 * `wanted` is run_meta.json without the id and date, and is borrowed. Resuming adds the stored
 * items that `items` lacks to it. A conflict is refused by name, and nothing is written.
 */
int run_begin(struct run *run, jv wanted, struct spool *items, struct error *err);

/* To be called before a run that has begun asks for replies. It records, and warns of, what differs
 * in this attempt without being a conflict, such as the endpoint. */
int run_note_attempt(struct run *run, struct error *err);

/* Fails as run_begin would for a conflict, and may add to `items` likewise. Writes nothing. */
int run_check_resume(const char *directory, jv wanted, struct spool *items, struct error *err);
/* For a run whose figures are about to change: takes a gate that it passed out of its metadata, and
 * returns whether there was one. A failed one stays, lest the run become a baseline. */
bool run_withdraw_pass(jv *meta);
/* The time now, written as a `run_date` is. */
jv run_date_now(void);

/* The records of snapshot.jsonl, or of another JSON Lines file in the directory. */
int run_lines(struct stream **out, const char *directory, const char *name, struct error *err);
#endif
