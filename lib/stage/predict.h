#ifndef STAGE_PREDICT_H
#define STAGE_PREDICT_H
#include "run/run.h"
#include "stage/item_set.h"

/* How far the calls have come. */
struct predict_progress {
	int64_t total, kept, answered, errors;
	double seconds;
};

/* Where predict's records go. */
struct predict_sink {
	/* Consumes record. After a failure no new call is made, and replies are only stored. */
	int (*take)(void *context, jv record, struct error *err);
	/* Called between waits, many times a second. A failure counts as one of `take`. */
	int (*tick)(void *context, const struct predict_progress *progress, struct error *err);
	void *context;
};

/* Puts a batch to a model. */
struct predicting;

/* Checks that the batch's model can be called. Borrows the batch, which must outlive it. */
int predict_new(struct predicting **out, struct item_set *item_set, struct error *err);
/* Optional: begins or resumes a run, in which every reply is then kept. Borrows the run. `repo` is
 * the path that --repo gave, or NULL. */
int predict_begin(struct predicting *self, struct run *run, const char *repo, struct error *err);
/*
 * Passes on the replies already kept, then makes the calls. Items that end in errors are no
 * failure. It fails if the work stopped early for any cause but a signal; what was finished is
 * kept all the same.
 */
int predict_run(struct predicting *self, const struct predict_sink *sink, struct error *err);
const struct predict_progress *predict_progress(const struct predicting *self);
/* The first error that an item ended in, as "item N: why"; NULL if there was none. */
const char *predict_first_error(const struct predicting *self);
void predict_free(struct predicting *self);

/* Writes the body of each item's request as a line. Makes no call, and needs no key. */
int predict_show_requests(struct writer *to, struct item_set *item_set, struct error *err);
/* Fails if predict_begin would refuse to resume the run there. It needs no key either, and writes
 * nothing, but the batch may gain the run's other items. */
int predict_check_resume(struct item_set *item_set, const char *directory, struct error *err);
#endif
