#include "data/image.h"

#include <sodium/utils.h>
#include <stdlib.h>
#include <string.h>

#include "base/digest.h"
#include "base/file.h"
#include "base/places.h"
#include "base/writer.h"

bool image_is_part(jv value)
{
	return json_is_object(value) && json_has_text(value, "type", "image") &&
	       digest_is_valid(json_get_text(value, "digest", NULL));
}

int image_path(char **out, jv part, struct error *err)
{
	if (!image_is_part(part)) {
		error_format(err, "an image has no 'digest' that is a SHA-256");
		return error_hint(err, "let 'assay expand' read the image from its row");
	}
	return place_in_cache_folder(out, "images", json_get_text(part, "digest", ""), err);
}

int image_read(struct buf *out, jv part, struct error *err)
{
	const char *digest = json_get_text(part, "digest", "");
	size_t start = out->len;
	char *path;

	if (image_path(&path, part, err) < 0)
		return -1;

	int result = file_read(out, path, MAX_RECORD_BYTES, err);

	free(path);
	if (result == 0 &&
	    strcmp(digest_of_bytes(span_after(span_of_buf(out), start)).hex, digest) == 0)
		return 0;
	buf_truncate(out, start);
	error_format(err, "the image %.12s is %s the cache", digest,
		     result < 0 ? "not in" : "damaged in");
	return error_hint(err, "run 'assay expand' again here, with the same ASSAY_CACHE");
}

bool image_is_cached(jv part)
{
	char *path = NULL;
	bool found = image_path(&path, part, ERROR_IGNORED) == 0 && file_exists(path);

	free(path);
	return found;
}

bool image_add_data_url(struct buf *out, const char *url)
{
	const char *mark = strstr(url, ";base64,"), *text = mark ? mark + strlen(";base64,") : "";
	size_t len = 0, size = strlen(text);
	bool is_sound =
		mark && sodium_base642bin((uint8_t *)buf_reserve(out, size), size, text, size,
					  " \r\n", &len, NULL, sodium_base64_VARIANT_ORIGINAL) == 0;

	buf_truncate(out, out->len + (is_sound ? len : 0));
	return is_sound;
}

const char *image_media_type(struct span bytes)
{
	if (span_starts(bytes, "\x89PNG\r\n\x1a\n"))
		return "image/png";
	if (span_starts(bytes, "\xff\xd8\xff"))
		return "image/jpeg";
	if (span_starts(bytes, "GIF87a") || span_starts(bytes, "GIF89a"))
		return "image/gif";
	if (bytes.len >= 30 && span_starts(bytes, "RIFF") &&
	    span_starts(span_after(bytes, 8), "WEBP"))
		return "image/webp";
	return NULL;
}

static int64_t big_endian(struct span bytes, size_t at, size_t count)
{
	int64_t value = 0;

	for (size_t i = 0; i < count && at + count <= bytes.len; i++)
		value = value << 8 | (uint8_t)bytes.data[at + i];
	return value;
}

static int64_t little_endian(struct span bytes, size_t at, size_t count)
{
	int64_t value = 0;

	for (size_t i = count; i && at + count <= bytes.len; i--)
		value = value << 8 | (uint8_t)bytes.data[at + i - 1];
	return value;
}

/* The size is in the first start-of-frame segment. */
static struct image_size jpeg_size(struct span bytes)
{
	for (size_t at = 2; big_endian(bytes, at, 1) == 0xFF;) {
		int64_t marker = big_endian(bytes, at + 1, 1);

		if (marker >> 4 == 0xC && marker != 0xC4 && marker != 0xC8 && marker != 0xCC)
			return (struct image_size){ big_endian(bytes, at + 7, 2),
						    big_endian(bytes, at + 5, 2) };
		at += marker == 0xFF ? 1 : 2 + (size_t)big_endian(bytes, at + 2, 2);
	}
	return (struct image_size){ 0, 0 };
}

static struct image_size webp_size(struct span bytes)
{
	struct span chunk = span_after(bytes, 12);
	int64_t bits = little_endian(bytes, 21, 4);

	if (span_starts(chunk, "VP8X"))
		return (struct image_size){ little_endian(bytes, 24, 3) + 1,
					    little_endian(bytes, 27, 3) + 1 };
	if (span_starts(chunk, "VP8L"))
		return (struct image_size){ (bits & 0x3FFF) + 1, (bits >> 14 & 0x3FFF) + 1 };
	return (struct image_size){ little_endian(bytes, 26, 2) & 0x3FFF,
				    little_endian(bytes, 28, 2) & 0x3FFF };
}

struct image_size image_size(struct span bytes)
{
	if (!image_media_type(bytes))
		return (struct image_size){ 0, 0 };
	if (span_starts(bytes, "\x89PNG"))
		return (struct image_size){ big_endian(bytes, 16, 4), big_endian(bytes, 20, 4) };
	if (span_starts(bytes, "GIF"))
		return (struct image_size){ little_endian(bytes, 6, 2),
					    little_endian(bytes, 8, 2) };
	return span_starts(bytes, "RIFF") ? webp_size(bytes) : jpeg_size(bytes);
}

int image_keep(jv *out, struct span bytes, struct error *err)
{
	struct image_size size = image_size(bytes);

	if (!size.width || !size.height) {
		error_format(err, "it is not a whole PNG, JPEG, GIF or WebP image");
		return error_hint(err, "convert it to one of those");
	}

	struct digest digest = digest_of_bytes(bytes);
	struct buf kept = BUF_INIT;
	jv part = JSON_OBJECT({ "type", jv_string("image") }, { "digest", jv_string(digest.hex) },
			      { "media_type", json_from_text(image_media_type(bytes)) },
			      { "width", json_from_count(size.width) },
			      { "height", json_from_count(size.height) });
	char *path = NULL;
	int result = image_path(&path, part, err);

	if (result == 0 &&
	    (file_read(&kept, path, bytes.len, err) < 0 || !span_equal(span_of_buf(&kept), bytes)))
		result = writer_save(path, bytes, false, err);
	buf_release(&kept);
	free(path);
	return json_return(out, part, result);
}
