/* A point that must lie on a mask, by the rules of GPTNT's grounding task. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "compat/gptnt_answer.h"
#include "score/method.h"
#include "score/scan.h"

#define MASK_LONGEST_SIDE 16384
#define MASK_MOST_PIXELS ((int64_t)1 << 26)

/* The pixels of an image that count as a hit, row by row. */
struct mask {
	uint8_t *pixels;
	int64_t width, height;
};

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

/* Reads a target: {mask: a flat list or a text of 0 and 1, width, height}, or a list of rows.
 * Unless it fails, the caller frees the pixels. */
static int mask_read(struct mask *out, jv target, struct error *err)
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

/* Resizes it with a triangle filter, one axis at a time, rounding after each, as Pillow's
 * BILINEAR does. */
static void mask_resize(struct mask *mask, int64_t width, int64_t height)
{
	if (mask->width == width && mask->height == height)
		return;
	resize_and_turn(mask, width);
	resize_and_turn(mask, height);
}

/* The image that the model saw, and the range that it was told its coordinates have. */
struct frame {
	int64_t width, height, x_max, y_max; /* 0 where the check does not say */
};

struct point {
	int64_t x, y;
};

static int read_size(int64_t *out, const struct check_context *ctx, const char *key, int64_t max,
		     struct error *err)
{
	jv given = json_get(ctx->check, key), text;

	*out = 0;
	if (!json_given(given))
		return 0;
	if (check_fill(&text, ctx, given, true, err) < 0)
		return error_prefix(err, "'%s'", key);

	bool valid = !json_span(text).len ||
		     (text_to_count(out, json_span(text)) && *out >= 1 && *out <= max);

	jv_free(text);
	return valid ? 0
		     : error_set(err, "'%s' is not a whole number from 1 to %lld", key,
				 (long long)max);
}

static int read_frame(struct frame *out, const struct check_context *ctx, struct error *err)
{
	if (read_size(&out->width, ctx, "width", MASK_LONGEST_SIDE / 2, err) < 0 ||
	    read_size(&out->height, ctx, "height", MASK_LONGEST_SIDE / 2, err) < 0 ||
	    read_size(&out->x_max, ctx, "x_max", 1000000, err) < 0)
		return -1;
	return read_size(&out->y_max, ctx, "y_max", 1000000, err);
}

/* Reads "x": 12, with or without the quotes. Returns the key, or 0. */
static int take_member(int64_t *out, struct span *text)
{
	take_bytes(text, " \t\r\n,\"'");

	int key = span_skip(text, "x") ? 'x' : span_skip(text, "y") ? 'y' : 0;

	take_bytes(text, " \t\r\n\"'");
	if (!key || !span_skip(text, ":"))
		return 0;
	take_bytes(text, " \t\r\n");

	bool negative = span_skip(text, "-");
	struct span digits = *text;

	take_bytes(text, "0123456789");
	digits.len -= text->len;
	if (digits.len > 9 || !text_to_count(out, digits))
		return 0;
	*out = negative ? -*out : *out;
	return key;
}

/* The first object with an integer x, an integer y and nothing else. */
static bool find_point(struct point *out, struct span text)
{
	for (const char *brace; (brace = span_find(text, span_of("{")));) {
		int64_t first = 0, second = 0;

		text = span_after(text, (size_t)(brace - text.data) + 1);

		int one = take_member(&first, &text), other = 0;

		if (one)
			other = take_member(&second, &text);
		take_bytes(&text, " \t\r\n,");
		if (other && other != one && span_skip(&text, "}")) {
			*out = one == 'x' ? (struct point){ first, second }
					  : (struct point){ second, first };
			return true;
		}
	}
	return false;
}

/* `manhattan` is NAN where the image's size is not known. */
static void set_figures(struct check_context *ctx, bool valid, double euclidean, double manhattan)
{
	ctx->figures = JSON_OBJECT({ "valid_format", jv_number(valid) },
				   { "normalized_euclidean_distance", jv_number(euclidean) },
				   { "absolute_distance", json_from_number(manhattan) });
}

static void measure(struct check_context *ctx, const struct mask *mask, struct point at)
{
	int64_t square = mask->width * mask->width + mask->height * mask->height;
	int64_t nearest = square, steps = mask->width + mask->height;

	at.x -= at.x == mask->width;
	at.y -= at.y == mask->height;
	for (int64_t y = 0; y < mask->height; y++) {
		for (int64_t x = 0; x < mask->width; x++) {
			int64_t across = llabs(x - at.x), down = llabs(y - at.y);

			if (!mask->pixels[y * mask->width + x])
				continue;
			if (across * across + down * down < nearest)
				nearest = across * across + down * down;
			if (across + down < steps)
				steps = across + down;
		}
	}
	ctx->score = nearest == 0;
	set_figures(ctx, true, sqrt((double)nearest / (double)square), (double)steps);
}

static void grade_point(struct check_context *ctx, const struct mask *mask, struct frame frame)
{
	struct span thoughts = json_span(json_get(ctx->record, "raw_output"));
	bool narrowed = json_has(ctx->check, "extract");
	struct point at = { 0, 0 };

	/* GPTNT takes the first point of the whole reply, even one that is only a thought. */
	if (!thoughts.len)
		thoughts = json_span(json_get(ctx->record, "output"));
	ctx->unparsed = !find_point(&at, narrowed ? ctx->answer : thoughts);
	if (frame.x_max)
		at.x = at.x * mask->width / frame.x_max;
	if (frame.y_max)
		at.y = at.y * mask->height / frame.y_max;
	buf_format(&ctx->text, "{\"x\":%lld,\"y\":%lld}", (long long)at.x, (long long)at.y);
	ctx->answer = span_of_buf(&ctx->text);
	if (!ctx->unparsed && at.x >= 0 && at.y >= 0 && at.x <= mask->width &&
	    at.y <= mask->height) {
		measure(ctx, mask, at);
		return;
	}
	json_set(&ctx->details, "reason",
		 jv_string(ctx->unparsed ? "invalid_format" : "out_of_bounds"));
	set_figures(ctx, false, 1, (double)(mask->width + mask->height));
}

static bool says(struct span answer, struct span phrase)
{
	phrase = span_trim(phrase);
	return answer.len == phrase.len && strncasecmp(answer.data, phrase.data, answer.len) == 0;
}

/* For an image with no place to point at, or with several. */
static void grade_text(struct check_context *ctx, struct frame frame)
{
	struct span answer = gptnt_answer(&ctx->text, ctx->answer);
	int64_t farthest = frame.width + frame.height;
	jv object = jv_invalid();

	/* With structured output the phrase comes as {"answer": "None"}. */
	ctx->answer = answer;
	if (json_parse(&object, answer, JSON_STORED, ERROR_IGNORED) == 0 &&
	    json_is_text(json_get(object, "answer")))
		answer = span_trim(json_span(json_get(object, "answer")));

	bool right = says(answer, json_span(ctx->targets));

	ctx->score = right;
	set_figures(ctx,
		    right || says(answer, span_of("None")) ||
			    says(answer, span_of("More information needed")),
		    !right,
		    right			  ? 0
		    : frame.width && frame.height ? (double)farthest
						  : NAN);
	jv_free(object);
}

static int check_item(struct check_context *ctx, struct error *err)
{
	struct mask mask = { .pixels = NULL };
	struct frame frame;

	if (read_frame(&frame, ctx, err) < 0 ||
	    (!span_trim(json_span(ctx->targets)).len && mask_read(&mask, ctx->targets, err) < 0))
		return -1;
	free(mask.pixels);
	return 0;
}

static int grade(struct check_context *ctx, struct error *err)
{
	struct frame frame;
	struct mask mask;

	if (read_frame(&frame, ctx, err) < 0)
		return -1;
	if (json_is_text(ctx->targets)) {
		grade_text(ctx, frame);
		return 0;
	}
	if (mask_read(&mask, ctx->targets, err) < 0)
		return -1;
	mask_resize(&mask, frame.width ? frame.width : mask.width,
		    frame.height ? frame.height : mask.height);
	grade_point(ctx, &mask, frame);
	free(mask.pixels);
	return 0;
}

static const struct field method_options[] = { { .key = "x_max" },
					       { .key = "y_max" },
					       { .key = "width" },
					       { .key = "height" },
					       { .key = NULL } };

const struct method method_point = {
	.name = "point",
	.target = TARGET_VALUE,
	.compares_visible = true,
	.options = method_options,
	.check_item = check_item,
	.grade = grade,
};
