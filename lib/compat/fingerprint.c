/* GPTNT hashes what Python's json.dumps prints with sorted keys, so that is printed here. */
#include "compat/fingerprint.h"

#include <math.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void print_text(struct buf *out, struct span text)
{
	static const char escaped[] = "\"\\\n\r\t\b\f", letters[] = "\"\\nrtbf";

	buf_add_char(out, '"');
	while (text.len) {
		int32_t c;
		size_t len = span_decode(&c, text);
		const char *special = c > 0 && c < 0x80 ? strchr(escaped, c) : NULL;

		if (special)
			buf_format(out, "\\%c", letters[special - escaped]);
		else if (c >= ' ' && c <= '~')
			buf_add_char(out, (char)c);
		else if (c > 0xFFFF)
			buf_format(out, "\\u%04x\\u%04x", 0xD7C0 + (c >> 10), 0xDC00 + (c & 0x3FF));
		else
			buf_format(out, "\\u%04x", c);
		text = span_after(text, len);
	}
	buf_add_char(out, '"');
}

/* The fewest digits that read back the same, with an exponent only outside 1e-4 to 1e16. */
static void print_float(struct buf *out, double number)
{
	char digits[40];
	int decimals = -1;

	do
		snprintf(digits, sizeof(digits), "%.*e", ++decimals, number);
	while (decimals < 16 && strtod(digits, NULL) != number);

	long exponent = isfinite(number) ? strtol(strchr(digits, 'e') + 1, NULL, 10) : 16;

	if (exponent < -4 || exponent >= 16)
		buf_add_text(out, digits);
	else
		buf_format(out, "%.*f", decimals > exponent ? (int)(decimals - exponent) : 1,
			   number);
}

static void print_value(struct buf *out, jv value)
{
	jv keys = json_sorted_keys(value), element;

	if (json_is_object(value) || json_is_list(value)) {
		buf_add_char(out, json_is_list(value) ? '[' : '{');
		json_each(json_is_list(value) ? value : keys, i, element) {
			buf_add_text(out, i ? ", " : "");
			print_value(out, element);
			if (json_is_list(value))
				continue;
			buf_add_text(out, ": ");
			print_value(out, json_get_by(value, element));
		}
		buf_add_char(out, json_is_list(value) ? ']' : '}');
	} else if (json_is_text(value)) {
		print_text(out, json_span(value));
	} else if (json_kind(value) == JV_KIND_NUMBER && !json_is_integer(value)) {
		print_float(out, json_number(value));
	} else {
		json_print(out, value, JSON_COMPACT);
	}
	jv_free(keys);
}

struct fingerprint capabilities_fingerprint(jv capabilities)
{
	struct fingerprint fingerprint;
	uint8_t hash[sizeof(fingerprint.hex) / 2];
	struct buf text = BUF_INIT;
	jv counted = json_as_object(capabilities);

	json_set(&counted, "usage_limits", jv_invalid());
	print_value(&text, counted);
	crypto_generichash_blake2b(hash, sizeof(hash), (const uint8_t *)text.data, text.len, NULL,
				   0);
	sodium_bin2hex(fingerprint.hex, sizeof(fingerprint.hex), hash, sizeof(hash));
	buf_release(&text);
	jv_free(counted);
	return fingerprint;
}
