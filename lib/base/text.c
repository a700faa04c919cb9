#include "base/text.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>
#include <utf8proc.h>

#define LONGEST_WORD 128

struct span span_of(const char *text)
{
	return (struct span){ text, strlen(text) };
}

struct span span_of_buf(const struct buf *buf)
{
	return (struct span){ buf_text(buf), buf->len };
}

char *span_dup(struct span text)
{
	return xformat("%.*s", (int)text.len, text.data);
}

void buf_add_span(struct buf *buf, struct span text)
{
	buf_add(buf, text.data, text.len);
}

struct span span_after(struct span text, size_t count)
{
	return (struct span){ text.data + count, text.len - count };
}

size_t span_decode(int32_t *out, struct span text)
{
	utf8proc_ssize_t size =
		utf8proc_iterate((const uint8_t *)text.data, (utf8proc_ssize_t)text.len, out);

	return size > 0 ? (size_t)size : 1;
}

static bool is_space(int32_t c)
{
	if (c < 0x80)
		return c > 0 && isspace(c);
	return utf8proc_category(c) >= UTF8PROC_CATEGORY_ZS &&
	       utf8proc_category(c) <= UTF8PROC_CATEGORY_ZP;
}

struct span span_trim(struct span text)
{
	int32_t c;

	while (text.len) {
		size_t size = span_decode(&c, text);

		if (!is_space(c))
			break;
		text = span_after(text, size);
	}
	while (text.len) {
		size_t last = text.len - 1;

		while (last && ((uint8_t)text.data[last] & 0xc0) == 0x80)
			last--;
		if (last + span_decode(&c, span_after(text, last)) != text.len || !is_space(c))
			break;
		text.len = last;
	}
	return text;
}

bool span_equal(struct span a, struct span b)
{
	return a.len == b.len && memcmp(a.data, b.data, a.len) == 0;
}

bool span_starts(struct span text, const char *prefix)
{
	size_t len = strlen(prefix);

	return text.len >= len && memcmp(text.data, prefix, len) == 0;
}

bool span_skip(struct span *text, const char *prefix)
{
	bool found = span_starts(*text, prefix);

	*text = span_after(*text, found ? strlen(prefix) : 0);
	return found;
}

bool span_take(struct span *text, const char *word)
{
	size_t len = strlen(word);
	bool found = text->len >= len && strncasecmp(text->data, word, len) == 0;

	*text = span_after(*text, found ? len : 0);
	return found;
}

const char *span_find(struct span text, struct span needle)
{
	return memmem(text.data, text.len, needle.data, needle.len);
}

bool text_starts(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_ends(const char *text, const char *suffix)
{
	size_t len = strlen(text), tail = strlen(suffix);

	return len >= tail && strcmp(text + len - tail, suffix) == 0;
}

bool text_among(const char *word, const char *const *list)
{
	while (*list && strcmp(*list, word) != 0)
		list++;
	return *list != NULL;
}

bool span_among_any_case(struct span word, const char *const *list)
{
	while (*list && (strlen(*list) != word.len || strncasecmp(*list, word.data, word.len) != 0))
		list++;
	return *list != NULL;
}

bool text_fits_any(const char *text, const char *const *globs)
{
	while (*globs && fnmatch(*globs, text, FNM_CASEFOLD) != 0)
		globs++;
	return *globs != NULL;
}

bool text_to_count(int64_t *out, struct span text)
{
	int64_t value = 0;

	if (!text.len || text.len > 18)
		return false;
	for (size_t i = 0; i < text.len; i++) {
		if (!isdigit((uint8_t)text.data[i]))
			return false;
		value = value * 10 + (text.data[i] - '0');
	}
	*out = value;
	return true;
}

size_t text_valid_utf8(struct span text)
{
	size_t at = 0;

	while (at < text.len) {
		uint64_t word;

		if (text.len - at >= sizeof(word)) {
			memcpy(&word, text.data + at, sizeof(word));
			if (!(word & 0x8080808080808080)) {
				at += sizeof(word);
				continue;
			}
		}

		int32_t c = (uint8_t)text.data[at];
		size_t size = c < 0x80 ? 1 : span_decode(&c, span_after(text, at));

		if (c < 0)
			break;
		at += size;
	}
	return at;
}

/* Appends the first character of *text so that a terminal only shows it. Returns its width. */
static size_t take_printable(struct buf *out, struct span *text)
{
	int32_t c;
	size_t size = span_decode(&c, *text), width = 4;

	if (c < 0 || utf8proc_category(c) == UTF8PROC_CATEGORY_CC) {
		buf_format(out, "\\x%02x", c < 0 ? (uint8_t)text->data[0] : (unsigned)c);
	} else {
		buf_add(out, text->data, size);
		width = (size_t)utf8proc_charwidth(c);
	}
	*text = span_after(*text, size);
	return width;
}

void text_add_printable(struct buf *out, struct span text)
{
	while (text.len) {
		if (span_starts(text, "\r\n"))
			text = span_after(text, 1);
		if (text.data[0] == '\n' || text.data[0] == '\t') {
			buf_add_char(out, text.data[0]);
			text = span_after(text, 1);
		} else {
			take_printable(out, &text);
		}
	}
}

size_t text_add_line(struct buf *out, struct span text, size_t columns)
{
	size_t width = 0, fitting_len = out->len, fitting_width = 0;

	while (text.len) {
		if (isspace((uint8_t)text.data[0])) {
			buf_add_char(out, ' ');
			text = span_after(text, 1);
			width++;
		} else {
			width += take_printable(out, &text);
		}
		if (width > columns) {
			buf_truncate(out, fitting_len);
			buf_add_text(out, "...");
			return fitting_width + 3;
		}
		if (width + 3 <= columns) {
			fitting_len = out->len;
			fitting_width = width;
		}
	}
	return width;
}

struct excerpt text_excerpt(struct span text, size_t columns)
{
	struct buf line = BUF_INIT;
	struct excerpt excerpt;

	text_add_line(&line, text, columns);
	snprintf(excerpt.text, sizeof(excerpt.text), "%s", buf_text(&line));
	buf_release(&line);
	return excerpt;
}

void text_add_shell_word(struct buf *out, const char *word)
{
	static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
				    "_-+=:,./@%";
	const char *quote = *word && !word[strspn(word, plain)] ? "" : "'";

	buf_add_text(out, quote);
	for (; *word; word++) {
		if (*word == '\'')
			buf_add_text(out, "'\\''");
		else
			buf_add_char(out, *word);
	}
	buf_add_text(out, quote);
}

/* Edits between two words, ignoring case; swapping two neighbours is one edit. */
static size_t edit_distance(struct span a, struct span b)
{
	size_t rows[3][LONGEST_WORD + 1] = { { 0 } };

	for (size_t i = 0; i <= a.len; i++) {
		size_t *row = rows[i % 3];
		const size_t *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];

		for (size_t j = 0; j <= b.len; j++) {
			if (!i || !j) {
				row[j] = i + j;
				continue;
			}
			bool same =
				tolower((uint8_t)a.data[i - 1]) == tolower((uint8_t)b.data[j - 1]);

			row[j] = MIN(MIN(above[j], row[j - 1]) + 1, above[j - 1] + !same);
			if (i > 1 && j > 1 && a.data[i - 1] == b.data[j - 2] &&
			    a.data[i - 2] == b.data[j - 1])
				row[j] = MIN(row[j], two_above[j - 2] + 1);
		}
	}
	return rows[a.len % 3][b.len];
}

void nearest_offer(struct nearest *search, const char *candidate)
{
	struct span word = span_of(search->word), other = span_of(candidate);

	if (word.len > LONGEST_WORD || other.len > LONGEST_WORD)
		return;

	size_t distance = edit_distance(word, other);
	bool abbreviated = MIN(word.len, other.len) >= 4 &&
			   strncmp(word.data, other.data, MIN(word.len, other.len)) == 0;

	if (!abbreviated && (distance > 1 + word.len / 4 || distance >= word.len))
		return;
	if (!search->best || distance < search->distance) {
		search->best = candidate;
		search->distance = distance;
	}
}
