#ifndef COMPAT_MASK_H
#define COMPAT_MASK_H
#include "base/json.h"

#define MASK_LONGEST_SIDE 16384
#define MASK_MOST_PIXELS ((int64_t)1 << 26)

/* The pixels of an image that count as a hit, row by row. */
struct mask {
	uint8_t *pixels;
	int64_t width, height;
};

/* Reads a target: {mask: a flat list or a text of 0 and 1, width, height}, or a list of rows.
 * Unless it fails, the caller frees the pixels. */
int mask_read(struct mask *out, jv target, struct error *err);
/* Resizes it with a triangle filter, one axis at a time, rounding after each, as Pillow's
 * BILINEAR does. */
void mask_resize(struct mask *mask, int64_t width, int64_t height);
#endif
