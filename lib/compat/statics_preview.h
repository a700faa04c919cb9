#ifndef COMPAT_STATICS_PREVIEW_H
#define COMPAT_STATICS_PREVIEW_H
#include "base/json.h"

/* Borrows preview, which is as from statics_preview, and appends it as printable text. */
void preview_describe(struct buf *out, jv preview);
#endif
