#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/json.h"
#include "base/json_words.h"

static void print_string(struct buf *out, jv string)
{
	const uint8_t *at = (const uint8_t *)jv_string_value(string), *plain = at;
	const uint8_t *end = at + jv_string_length_bytes(jv_copy(string));

	buf_add_char(out, '"');
	for (; at < end; at++) {
		while (end - at > 8 && !json_word_has_special(at))
			at += 8;

		uint8_t c = *at;
		bool is_c1 = c == 0xC2 && at + 1 < end && at[1] < 0xA0;

		if (c >= ' ' && c != '"' && c != '\\' && c != 0x7F && !is_c1)
			continue;
		buf_add(out, plain, (size_t)(at - plain));
		if (c == '"' || c == '\\') {
			buf_add_char(out, '\\');
			buf_add_char(out, (char)c);
		} else if (c == '\n' || c == '\r' || c == '\t') {
			buf_add_text(out, c == '\n' ? "\\n" : c == '\r' ? "\\r" : "\\t");
		} else {
			at += is_c1;
			buf_format(out, "\\u%04x", *at);
		}
		plain = at + 1;
	}
	buf_add(out, plain, (size_t)(end - plain));
	buf_add_char(out, '"');
}

/* Writes the digits just before `end`, and returns their start. snprintf is too slow here. */
static const char *spell_integer(char *end, int64_t number)
{
	int64_t rest = number;

	*--end = '\0';
	do
		*--end = (char)('0' + llabs(rest % 10));
	while (rest /= 10);
	if (number < 0)
		*--end = '-';
	return end;
}

/* Prints the fewest digits that read back as the same double. */
static void print_number(struct buf *out, jv value)
{
	const char *text = json_literal(value);
	char digits[32];

	if (!text) {
		double number = jv_number_value(value);

		text = isfinite(number) ? digits : "null";
		if (json_is_integer(value)) {
			text = spell_integer(digits + sizeof(digits), (int64_t)number);
		} else {
			for (int precision = 15; precision <= 17; precision++) {
				snprintf(digits, sizeof(digits), "%.*g", precision, number);
				if (strtod(digits, NULL) == number)
					break;
			}
		}
	}
	buf_add_text(out, text);
}

static void print_value(struct buf *out, jv value, enum json_style style, int depth);

static void start_line(struct buf *out, enum json_style style, int depth)
{
	if (style == JSON_PRETTY)
		buf_format(out, "\n%*s", 2 * depth, "");
}

/* Prints a list's element, when key is absent, or an object's member. */
static void print_member(struct buf *out, int position, jv key, jv value, enum json_style style,
			 int depth)
{
	if (position)
		buf_add_char(out, ',');
	start_line(out, style, depth);
	if (jv_is_valid(key)) {
		print_string(out, key);
		buf_add_char(out, ':');
		if (style == JSON_PRETTY)
			buf_add_char(out, ' ');
	}
	print_value(out, value, style, depth);
}

static void print_container(struct buf *out, jv container, enum json_style style, int depth)
{
	bool is_list = json_is_list(container);
	int count = 0;
	jv key, value;

	buf_add_char(out, is_list ? '[' : '{');
	if (is_list) {
		json_each(container, i, value)
			print_member(out, count++, jv_invalid(), value, style, depth + 1);
	} else if (style == JSON_CANONICAL) {
		jv keys = json_sorted_keys(container);

		json_each(keys, i, key)
			print_member(out, count++, key, json_get_by(container, key), style, 0);
		jv_free(keys);
	} else {
		for (int at = jv_object_iter(container); jv_object_iter_valid(container, at);
		     at = jv_object_iter_next(container, at)) {
			key = jv_object_iter_key(container, at);
			value = jv_object_iter_value(container, at);
			print_member(out, count++, key, value, style, depth + 1);
			jv_free(value);
			jv_free(key);
		}
	}
	if (count)
		start_line(out, style, depth);
	buf_add_char(out, is_list ? ']' : '}');
}

static void print_value(struct buf *out, jv value, enum json_style style, int depth)
{
	switch (json_kind(value)) {
	case JV_KIND_STRING:
		print_string(out, value);
		break;
	case JV_KIND_NUMBER:
		print_number(out, value);
		break;
	case JV_KIND_ARRAY:
	case JV_KIND_OBJECT:
		print_container(out, value, style, depth);
		break;
	default:
		buf_add_text(out, !json_given(value)	? "null"
				  : json_is_true(value) ? "true"
							: "false");
	}
}

void json_print(struct buf *out, jv value, enum json_style style)
{
	print_value(out, value, style, 0);
}

struct excerpt json_excerpt(jv value)
{
	struct buf whole = BUF_INIT;

	json_print(&whole, value, JSON_COMPACT);

	struct excerpt excerpt = text_excerpt(span_of_buf(&whole), 60);

	buf_release(&whole);
	return excerpt;
}

jv json_printed(jv value, enum json_style style)
{
	struct buf text = BUF_INIT;

	json_print(&text, value, style);
	return json_take_buf(&text);
}

jv json_scalar_text(jv value)
{
	if (!json_given(value) || json_is_list(value) || json_is_object(value))
		return jv_invalid();
	return json_is_text(value) ? jv_copy(value) : json_printed(value, JSON_COMPACT);
}
