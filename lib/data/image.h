#ifndef DATA_IMAGE_H
#define DATA_IMAGE_H
#include "base/json.h"

/*
 * Images are kept in the cache under the SHA-256 of their bytes. In rows and messages each is the
 * part {"type": "image", "digest": SHA256, "media_type": "image/png", "width": W, "height": H}.
 */

bool image_is_part(jv value);
/* Appends the bytes of the image that a part names. Fails if the cache has lost or damaged it. */
int image_read(struct buf *out, jv part, struct error *err);
/* Sets *out to where the cache keeps that image, whether or not it is there. */
int image_path(char **out, jv part, struct error *err);
/* Whether image_read would find a file. */
bool image_is_cached(jv part);

struct image_size {
	int64_t width, height;
};

/* In pixels, from the file's header alone; zero if it has none. */
struct image_size image_size(struct span bytes);
/* The media type of a PNG, JPEG, GIF or WebP file; NULL for anything else. */
const char *image_media_type(struct span bytes);
/* Puts such a file in the cache, and sets *out to its part. */
int image_keep(jv *out, struct span bytes, struct error *err);
/* Appends the bytes of a `data:` URL. Returns false unless it is base64. */
bool image_add_data_url(struct buf *out, const char *url);
#endif
