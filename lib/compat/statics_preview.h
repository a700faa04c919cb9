#ifndef COMPAT_STATICS_PREVIEW_H
#define COMPAT_STATICS_PREVIEW_H
#include "base/json.h"

/* Appends the result of statics_preview as printable text. */
void preview_describe(struct buf *out, jv preview);
#endif
