#ifndef STAGE_RENDER_H
#define STAGE_RENDER_H
#include "base/stream.h"

/* Fills each item's templates, and refuses an item that could not be scored. A placeholder that
 * stays unfilled is warned of once or, if `strict`, refused. */
struct stream *render_open(struct stream *items, bool strict);
/* Leaves out each `digest`, for a reader that computes its own. */
void render_without_digests(struct stream *rendered);
/* Renders each item by today's rules, whatever revision its task's pin names. */
void render_by_current_revision(struct stream *rendered);
#endif
