#include "data/resize.h"

#include <gd.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/lazy_load.h"
#include "base/writer.h"
#include "data/image.h"

#define LIBGD "libgd.so.3"
#define MAX_PIXELS 100000000

#define GD_FUNCTIONS(each)                                                                         \
	each(gdImageCreateFromPngPtr) each(gdImageCreateFromJpegPtr) each(gdImageCreateFromGifPtr) \
		each(gdImageCreateFromWebpPtr) each(gdImageSetInterpolationMethod)                 \
			each(gdImageScale) each(gdImagePaletteToTrueColor) each(gdImageSaveAlpha)  \
				each(gdImagePngPtr) each(gdImageDestroy) each(gdFree)              \
					each(gdSetErrorMethod)

static struct {
	GD_FUNCTIONS(LAZY_POINTER)
} gd;

static void stay_silent(int priority, const char *format, va_list args)
{
	(void)priority, (void)format, (void)args;
}

static int load_gd(struct error *err)
{
	static const char *const names[] = { GD_FUNCTIONS(LAZY_NAME) NULL };

	if (!gd.gdSetErrorMethod && lazy_load(&gd, LIBGD, names, err) < 0) {
		error_format_prefix(err, "resizing an image needs libgd");
		return error_hint(err, "install it (Debian calls it libgd3), or take "
				       "'image_dimensions' out of the player");
	}
	gd.gdSetErrorMethod(stay_silent);
	return 0;
}

static gdImagePtr decode(const struct buf *bytes, const char *type)
{
	if (strcmp(type, "image/png") == 0)
		return gd.gdImageCreateFromPngPtr((int)bytes->len, bytes->data);
	if (strcmp(type, "image/jpeg") == 0)
		return gd.gdImageCreateFromJpegPtr((int)bytes->len, bytes->data);
	if (strcmp(type, "image/gif") == 0)
		return gd.gdImageCreateFromGifPtr((int)bytes->len, bytes->data);
	return gd.gdImageCreateFromWebpPtr((int)bytes->len, bytes->data);
}

static int stretch(jv *out, const struct buf *bytes, struct image_size to, struct error *err)
{
	struct image_size from = image_size(span_of_buf(bytes));
	gdImagePtr image = NULL, scaled = NULL;
	char *png = NULL;
	int len = 0, result;

	if ((double)from.width * (double)from.height > MAX_PIXELS ||
	    (double)to.width * (double)to.height > MAX_PIXELS)
		return error_set(err, "it would have more than %d pixels, which is the limit",
				 MAX_PIXELS);
	if (load_gd(err) < 0)
		return -1;
	if (from.width && (image = decode(bytes, image_media_type(span_of_buf(bytes)))) &&
	    gd.gdImagePaletteToTrueColor(image) &&
	    gd.gdImageSetInterpolationMethod(image, GD_LANCZOS3))
		scaled = gd.gdImageScale(image, (unsigned)to.width, (unsigned)to.height);
	if (scaled) {
		gd.gdImageSaveAlpha(scaled, 1);
		png = gd.gdImagePngPtr(scaled, &len);
		gd.gdImageDestroy(scaled);
	}
	if (image)
		gd.gdImageDestroy(image);
	if (!png) {
		error_format(err, "libgd cannot read it");
		return error_hint(err, "see whether the file is whole, or convert it to PNG");
	}
	result = image_keep(out, (struct span){ png, (size_t)len }, err);
	gd.gdFree(png);
	return result;
}

static struct image_size wanted_size(jv part, jv dimensions)
{
	int64_t width = json_get_count(dimensions, "width"),
		height = json_get_count(dimensions, "height");
	const char *orientation = json_get_text(part, "orientation", "");

	if (strcmp(orientation, width > height ? "portrait" : "landscape") == 0)
		return (struct image_size){ height, width };
	return (struct image_size){ width, height };
}

/* Resizes one image. The result's part is cached beside the original, so that no image is resized
 * twice. */
static int resize_part(jv *out, jv part, struct image_size to, struct error *err)
{
	struct buf bytes = BUF_INIT;
	jv made = jv_invalid();
	char *path;
	int result = 0;

	if (image_path(&path, part, err) < 0)
		return -1;

	char *note = xformat("%s-%lldx%lld.json", path, (long long)to.width, (long long)to.height);

	if (file_read_json(&made, note, ERROR_IGNORED) < 0 ||
	    image_read(&bytes, made, ERROR_IGNORED) < 0) {
		json_replace(&made, jv_invalid());
		if (image_read(&bytes, part, err) < 0)
			result = -1;
		else if (stretch(&made, &bytes, to, err) < 0)
			result = error_prefix(err, "the image %.12s", path_name(path));
		else
			result = writer_save_json(note, made, err);
	}
	buf_release(&bytes);
	free(note);
	free(path);
	return json_return(out, made, result);
}

static int resize_content(jv *message, jv dimensions, struct error *err)
{
	jv given = json_get(*message, "content"), parts = jv_copy(given), part, resized;
	int result = 0;

	json_each(given, i, part) {
		struct image_size to = wanted_size(part, dimensions);

		if (result < 0 || !image_is_part(part) ||
		    (json_get_count(part, "width") == to.width &&
		     json_get_count(part, "height") == to.height))
			continue;
		if ((result = resize_part(&resized, part, to, err)) == 0)
			parts = jv_array_set(parts, i, resized);
	}
	json_set(message, "content", parts);
	return result;
}

int resize_messages(jv *out, jv messages, jv dimensions, struct error *err)
{
	bool is_wanted =
		json_get_count(dimensions, "width") > 0 && json_get_count(dimensions, "height") > 0;
	jv all = jv_copy(messages), message;
	int result = 0;

	json_each(is_wanted ? messages : jv_invalid(), i, message) {
		if (result < 0 || !json_is_list(json_get(message, "content")))
			continue;
		message = jv_copy(message);
		result = resize_content(&message, dimensions, err);
		all = jv_array_set(all, i, message);
	}
	return json_return(out, all, result);
}
