#ifndef STAGE_ANSWER_H
#define STAGE_ANSWER_H
#include "base/json.h"

/*
 * Returns the reply as it is stored for the item: with the item's `index` and
 * `digest`, and the `model`. One too large to be read back beside the item's `item_bytes` becomes
 * an error. `meta` is the run's metadata, or absent.
 */
jv answer_of(owned_jv reply, jv item, size_t item_bytes, const char *model, jv meta);
#endif
