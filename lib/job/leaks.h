#ifndef JOB_LEAKS_H
#define JOB_LEAKS_H
#include "stage/item_set.h"

/*
 * Fails if a run of the batch would hold a key or a secret, in its tasks, items or settings, and so
 * could not be committed. A run that `has_begun` has replies to keep, and only gets a warning.
 */
int leaks_check(const struct item_set *item_set, bool has_begun, struct error *err);
#endif
