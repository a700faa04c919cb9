#include "compat/mask.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool read_pixels(uint8_t *out, jv list, int64_t count)
{
	struct span digits = json_span(list);
	jv pixel;

	if (digits.len) {
		if (digits.len != (size_t)count || strspn(digits.data, "01") != digits.len)
			return false;
		for (size_t i = 0; i < digits.len; i++)
			out[i] = digits.data[i] == '1';
		return true;
	}
	if (!json_is_list(list) || json_length(list) != count)
		return false;
	json_each(list, i, pixel) {
		jv_kind kind = json_kind(pixel);

		if (kind != JV_KIND_NUMBER && kind != JV_KIND_TRUE && kind != JV_KIND_FALSE)
			return false;
		out[i] = kind == JV_KIND_TRUE || json_number(pixel) > 0;
	}
	return true;
}

int mask_read(struct mask *out, jv target, struct error *err)
{
	bool in_rows = json_is_list(target);
	int64_t width = in_rows ? json_length(json_at(target, 0)) : json_get_count(target, "width");
	int64_t height = in_rows ? json_length(target) : json_get_count(target, "height");
	bool valid = width > 0 && height > 0 && width <= MASK_LONGEST_SIDE &&
		     height <= MASK_LONGEST_SIDE && width * height <= MASK_MOST_PIXELS;
	uint8_t *pixels = xalloc(valid ? (size_t)(width * height) : 1);

	if (!in_rows)
		valid = valid && read_pixels(pixels, json_get(target, "mask"), width * height);
	for (int y = 0; valid && in_rows && y < height; y++)
		valid = read_pixels(pixels + y * width, json_at(target, y), width);
	if (!valid) {
		free(pixels);
		error_format(err, "the target is neither text nor a mask");
		return error_hint(err, "give {mask, width, height}, where 'mask' lists width x "
				       "height zeros and ones, or a list of such rows");
	}
	*out = (struct mask){ pixels, width, height };
	return 0;
}

/* Resizes each row to `width` and makes it a column, so that twice does both axes. */
static void resize_and_turn(struct mask *mask, int64_t width)
{
	uint8_t *turned = xalloc((size_t)(width * mask->height));
	double scale = (double)mask->width / (double)width, reach = fmax(scale, 1);

	for (int64_t x = 0; x < width; x++) {
		double centre = ((double)x + 0.5) * scale;
		int64_t first = (int64_t)fmax(centre - reach + 0.5, 0);
		int64_t end = (int64_t)fmin(centre + reach + 0.5, (double)mask->width);

		for (int64_t y = 0; y < mask->height; y++) {
			double covered = 0, all = 0;

			for (int64_t from = first; from < end; from++) {
				double weight = 1 - fabs((double)from + 0.5 - centre) / reach;

				weight = weight > 0 ? weight : 0;
				covered += weight * mask->pixels[y * mask->width + from];
				all += weight;
			}
			turned[x * mask->height + y] = 2 * covered >= all - 1e-9;
		}
	}
	free(mask->pixels);
	*mask = (struct mask){ turned, mask->height, width };
}

void mask_resize(struct mask *mask, int64_t width, int64_t height)
{
	if (mask->width == width && mask->height == height)
		return;
	resize_and_turn(mask, width);
	resize_and_turn(mask, height);
}
