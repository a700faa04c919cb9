/* Rows from JSON Lines, from one JSON array, or from objects that are spread over lines. The text
 * is cut into objects as it comes, so that an array of any size is never held whole. */
#include <string.h>

#include "base/json_words.h"
#include "data/format.h"
#include "spec/revision.h"

enum array_state {
	OUTSIDE,
	BEFORE_ELEMENT,
	AFTER_ELEMENT,
};

struct json_rows {
	struct stream base;
	struct input *input;
	enum array_state place; /* with respect to an array of rows */
	int64_t line;
	char last; /* the byte before the rest */
	unsigned flags;
	bool is_counting;
};

/* How far the search for an object's end has come. */
struct scan {
	size_t at;
	int depth;
	int64_t lines;
	bool in_string, escaped;
	char previous; /* the last byte that is not white space */
};

/* Returns whether the object ends at scan->at. One that was left open ends at the next one, so
 * that a broken line is reported at once. */
static bool scan_object(struct scan *scan, struct span text)
{
	for (; scan->at < text.len; scan->at++) {
		while (scan->in_string && !scan->escaped && text.len - scan->at > 8 &&
		       !json_word_has_special(text.data + scan->at))
			scan->at += 8;

		char c = text.data[scan->at];

		if (scan->in_string) {
			if (c == '\n' || c == '\r')
				return true;
			scan->in_string = c != '"' || scan->escaped;
			scan->escaped = c == '\\' && !scan->escaped;
		} else if (c == '\n' || c == '\r') {
			scan->lines += c == '\r' || text.data[scan->at - 1] != '\r';
		} else if (c != ' ' && c != '\t') {
			if (c == '{' && scan->depth && !strchr("[,:", scan->previous))
				return true;
			scan->previous = c;
			scan->in_string = c == '"';
			scan->depth += (c == '{' || c == '[') - (c == '}' || c == ']');
			if (!scan->depth) {
				scan->at++;
				return true;
			}
		}
	}
	return false;
}

static int parse_object(jv *out, struct json_rows *self, struct span text, struct error *err)
{
	*out = jv_null();
	if (self->is_counting || json_parse(out, text, self->flags, err) == 0)
		return 0;
	if (input_check_text(&self->base.line, text, err) < 0)
		return -1;
	return error_hint(err, "correct or remove the row that starts there");
}

static int read_object(jv *out, struct json_rows *self, struct error *err)
{
	struct scan scan = { .at = 0 };
	int got = 1;

	while (got > 0 && !scan_object(&scan, input_rest(self->input)) &&
	       scan.at <= MAX_RECORD_BYTES)
		got = input_more(self->input, err);
	self->base.torn = got == 0;
	if (scan.at > MAX_RECORD_BYTES)
		return error_set(err, "the row is longer than the limit of %zu MiB",
				 MAX_RECORD_BYTES >> 20);
	if (got < 0 ||
	    parse_object(out, self, (struct span){ input_rest(self->input).data, scan.at }, err) <
		    0)
		return -1;
	input_skip(self->input, scan.at);
	self->line += scan.lines;
	self->last = '}';
	if (self->place != OUTSIDE)
		self->place = AFTER_ELEMENT;
	return 1;
}

/* Returns whether the byte may stand between two rows here. */
static bool take_separator(struct json_rows *self, char c)
{
	if ((c == '[' && self->place == OUTSIDE) || (c == ',' && self->place == AFTER_ELEMENT))
		self->place = BEFORE_ELEMENT;
	else if (c == ']' && self->place != OUTSIDE)
		self->place = OUTSIDE;
	else if (c != ' ' && c != '\t' && c != '\r' && c != '\n')
		return false;
	self->line += c == '\r' || (c == '\n' && self->last != '\r');
	self->last = c;
	return true;
}

static int refuse_text(struct json_rows *self, struct error *err)
{
	struct span line = input_peek(self->input, 256);

	line.len = input_line_length(line);
	if (!text_valid_utf8(line))
		return input_refuse_encoding(err);
	error_format(err, "expected a JSON object, found '%s'",
		     text_excerpt(span_trim(line), 40).text);
	return error_hint(err, "write one {\"field\": value} a line, or one array of them");
}

static int read_row(jv *out, struct json_rows *self, struct error *err)
{
	for (;;) {
		struct span rest = input_peek(self->input, strlen(BYTE_ORDER_MARK));

		self->base.line = self->line;
		if (!rest.len)
			break;
		if (rest.data[0] == '{')
			return read_object(out, self, err);
		/* Files that each have a byte-order mark get joined with cat. */
		if (span_starts(rest, BYTE_ORDER_MARK))
			input_skip(self->input, strlen(BYTE_ORDER_MARK));
		else if (take_separator(self, rest.data[0]))
			input_skip(self->input, 1);
		else
			return refuse_text(self, err);
	}
	if (input_more(self->input, err) < 0)
		return -1;
	if (self->place == OUTSIDE)
		return 0;
	error_format(err, "the file ends before the array's closing ']'");
	return error_hint(err, "see whether it was cut short");
}

static int next_row(jv *out, struct stream *base, struct error *err)
{
	int got = read_row(out, (struct json_rows *)base, err);

	return got < 0 ? stream_blame(base, err) : got;
}

static void release(struct stream *base)
{
	input_free(((struct json_rows *)base)->input);
}

struct stream *json_rows_open(struct input *input, const char *name, struct row_reading how)
{
	struct json_rows *self = xalloc(sizeof(*self));

	self->base = (struct stream){ .next = next_row, .release = release, .name = name };
	self->input = input;
	self->line = 1;
	self->flags = JSON_NON_NUMBERS | (format_revision(how) < REVISION_2 ? JSON_STORED : 0);
	self->is_counting = how.is_counting;
	return &self->base;
}
