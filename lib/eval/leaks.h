#ifndef EVAL_LEAKS_H
#define EVAL_LEAKS_H
#include "stage/batch.h"

/*
 * Fails if a run of the batch would hold a key or a secret, in its tasks, items or settings, and so
 * could not be committed. A run that `has_begun` has replies to keep, and only gets a warning.
 */
int leaks_check(const struct batch *batch, bool has_begun, struct error *err);
#endif
