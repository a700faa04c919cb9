#ifndef RUN_SAVER_H
#define RUN_SAVER_H
#include "run/run.h"

/* Stores a run's new replies on another core, and gives them back in the same order. */
struct saver;

/* Prepares the run for new replies: notes the attempt, removes the totals, and sets disk space
 * aside for the replies in flight. The run must outlive the saver. */
int saver_new(struct saver **out, struct run *run, struct error *err);
/* The item is only given back with the reply. */
void saver_add(struct saver *saver, owned_jv item, owned_jv reply);
/* The replies added and not taken. NULL has none. */
size_t saver_pending(const struct saver *saver);
/* Takes the next, if it has been tried or, if `wait`, as soon as it has. Returns 0 if there is
 * none, 1 if it is stored, and -1, still setting both, if run_put_paid failed. */
int saver_take(jv *item, jv *reply, struct saver *saver, bool wait, struct error *err);
/* All must have been taken. */
void saver_free(struct saver *saver);
#endif
