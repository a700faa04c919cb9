#ifndef STAGE_DRY_RUN_H
#define STAGE_DRY_RUN_H
#include "stage/item_set.h"

/* Writes the body of each item's request as a line. Makes no call, and needs no key. */
int dry_run_requests(struct writer *to, struct item_set *item_set, struct error *err);
#endif
