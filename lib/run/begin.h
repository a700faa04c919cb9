#ifndef RUN_BEGIN_H
#define RUN_BEGIN_H
#include "base/spool.h"
#include "base/stream.h"
#include "run/run.h"

/*
 * Starts a run in the directory, or resumes the one that is there; run->meta then describes it.
 * `wanted` is run_meta.json without the id and date. Resuming adds the stored
 * items that `items` lacks to it. A conflict is refused by name, and nothing is written.
 */
int run_begin(struct run *run, jv wanted, struct spool *items, struct error *err);

/* To be called before a run that has begun asks for replies. It records, and warns of, what differs
 * in this attempt without being a conflict, such as the endpoint. */
int run_note_attempt(struct run *run, struct error *err);

/* Fails as run_begin would for a conflict, and may add to `items` likewise. Writes nothing. */
int run_check_resume(const char *directory, jv wanted, struct spool *items, struct error *err);
#endif
