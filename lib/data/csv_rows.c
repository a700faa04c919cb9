/* Rows from CSV and TSV. Every cell stays text. */
#include <string.h>

#include "data/cells.h"
#include "data/format.h"

#define HEAD_BYTES (1 << 17)

struct csv_rows {
	struct stream base;
	struct input *input;
	struct dialect dialect;
	struct cells cells;
	int64_t lines;	    /* read so far */
	jv names;	    /* of the columns; empty text where the header has none */
	int64_t total_line; /* that of the last row, if it looks like one of totals */
	int named;	    /* the columns up to the last that has a name */
	struct width {
		int cells;
		int64_t line;
	} first; /* row */
	bool warned_of_unnamed, is_counting;
};

static int read_line(struct span *out, struct csv_rows *self, struct error *err)
{
	int64_t line = self->lines + 1;
	int got = input_line(out, self->input, err);

	if (got > 0 && input_check_text(&line, *out, err) < 0)
		got = -1;
	if (got < 0)
		self->base.line = line;
	self->lines++;
	return got;
}

/* Returns 1 once self->cells holds a record that is not blank. */
static int read_record(struct csv_rows *self, struct error *err)
{
	size_t size = 0;
	struct span line;
	int got;

	while ((got = read_line(&line, self, err)) > 0) {
		if (self->lines < self->dialect.header_line)
			continue;
		if (!size) {
			self->base.line = self->lines;
			span_skip(&line, BYTE_ORDER_MARK);
		}
		size += line.len;
		if (size > MAX_RECORD_BYTES) {
			error_format(err, "the row is longer than the limit of %zu MiB",
				     MAX_RECORD_BYTES >> 20);
			return error_hint(err, "see whether a quote mark there is never closed");
		}
		got = cells_add_line(&self->cells, line, err);
		if (got < 0 || (got && cells_extent(self->cells.list)))
			return got;
		if (got)
			size = 0;
	}
	if (got < 0 || !size)
		return got;
	error_format(err, "a quote mark in this row is never closed");
	return error_hint(err, "close it, or see whether the file was cut short");
}

static int take_names(struct csv_rows *self, jv cells, struct error *err)
{
	jv seen = jv_object(), cell;
	int result = 0;

	json_each(cells, i, cell) {
		jv name = json_from_span(span_trim(json_span(cell)));

		if (json_span(name).len && json_given(json_get_by(seen, name))) {
			error_format(err, "two columns are called '%s'", json_text(name));
			result = error_hint(err,
					    "rename one; or, if the file has no header, name its "
					    "columns with 'columns:' in the dataset block");
		}
		seen = jv_object_set(seen, jv_copy(name), jv_true());
		json_append(&self->names, name);
	}
	self->named = cells_extent(self->names);
	jv_free(seen);
	return result;
}

/* Whether the row repeats the header, as it does where files were joined with cat. In a single
 * column the name may well be a value too. */
static bool repeats_header(const struct csv_rows *self)
{
	jv name;

	json_each(self->names, i, name) {
		if (!span_equal(json_span(name),
				span_trim(json_span(json_at(self->cells.list, i)))))
			return false;
	}
	return self->named > 1;
}

/*
 * Empty cells beyond the columns are dropped only if every row has as many. In one row alone they
 * may be what a delimiter in a text has pushed there, with all the cells after it out of place.
 */
static int check_width(struct csv_rows *self, struct error *err)
{
	struct width row = { json_length(self->cells.list), self->base.line };
	int columns = json_length(self->names), extent = cells_extent(self->cells.list);
	bool is_short = row.cells < self->named;

	if (!self->first.line)
		self->first = row;
	if (!is_short && extent <= columns) {
		if (row.cells == self->first.cells ||
		    (row.cells <= columns && self->first.cells <= columns))
			return 0;
		row = row.cells > self->first.cells ? row : self->first;
	}

	int count = row.cells;

	self->base.line = row.line;
	error_format(err, "the row has %d cell%s, but there %s %d column%s", count,
		     count == 1 ? "" : "s", columns == 1 ? "is" : "are", columns,
		     columns == 1 ? "" : "s");
	return error_hint(
		err,
		"%s; if the table was misread, set 'delimiter:' or 'header_line:' in the "
		"dataset block",
		is_short ? "complete or remove the row, and quote a cell that holds a line "
			   "break"
			 : "put quotes around a cell that holds the delimiter");
}

static jv make_row(const struct csv_rows *self)
{
	jv row = jv_object(), name;

	json_each(self->names, i, name) {
		jv cell = json_at(self->cells.list, i);

		if (json_span(name).len) {
			row = jv_object_set(row, jv_copy(name), jv_copy(cell));
		} else if (!cell_is_blank(cell)) {
			jv made = jv_string_fmt("column_%d", i + 1);

			if (!json_given(json_get_by(row, made)))
				json_set(&row, json_text(made), jv_copy(cell));
			jv_free(made);
		}
	}
	return row;
}

/* Whether the row looks like a spreadsheet's row of sums. */
static bool starts_with_total(jv cells)
{
	static const char *const words[] = { "total", "totals", "grand total", "sum", NULL };

	return span_among_any_case(span_trim(json_span(json_at(cells, 0))), words);
}

static int next_row(jv *out, struct stream *base, struct error *err)
{
	struct csv_rows *self = (struct csv_rows *)base;
	int got;

	while ((got = read_record(self, err)) > 0 && repeats_header(self))
		warning("%s: line %lld repeats the columns' names, and is left out", base->name,
			(long long)base->line);
	if (got < 0 || (got && check_width(self, err) < 0))
		return stream_blame(base, err);
	if (!got && self->total_line)
		warning("%s: line %lld looks like a row of totals, but is read as a row; remove it "
			"if it is one",
			base->name, (long long)self->total_line);
	if (got && cells_extent(self->cells.list) > self->named && !self->warned_of_unnamed) {
		warning("%s: line %lld has a value after the last column that has a name; see "
			"whether its cells are in place, and the header is the right line",
			base->name, (long long)base->line);
		self->warned_of_unnamed = true;
	}
	self->total_line = got && starts_with_total(self->cells.list) ? base->line : 0;
	if (got)
		*out = make_row(self);
	return got;
}

/* Gives null for each row, without warnings, so that rows can be counted quickly. */
static int next_counted(jv *out, struct stream *base, struct error *err)
{
	struct csv_rows *self = (struct csv_rows *)base;
	int got;

	while ((got = read_record(self, err)) > 0 && repeats_header(self))
		continue;
	*out = jv_null();
	return got;
}

static void release(struct stream *base)
{
	struct csv_rows *self = (struct csv_rows *)base;

	input_free(self->input);
	cells_release(&self->cells);
	jv_free(self->names);
}

static int read_delimiter(char *out, const char *text, struct error *err)
{
	if (strcmp(text, "tab") == 0 || strcmp(text, "\\t") == 0)
		text = "\t";
	*out = *text;
	if (!*text || (strlen(text) == 1 && !strchr("\"\r\n", *text)))
		return 0;
	error_format(err, "'%s' cannot be a delimiter", text);
	return error_hint(err, "write one character, as in delimiter: '|', or the word tab");
}

/* Excel reads a first line such as "sep=;". */
static bool has_sep_line(struct span head)
{
	return span_starts(head, "sep=") && head.len > 5 &&
	       (head.data[5] == '\r' || head.data[5] == '\n');
}

/* The delimiter that the file's name or its "sep=" line states, or 0. The texts of a TSV file's
 * single column may hold commas. */
static char stated_delimiter(const char *name, struct span head)
{
	if (has_sep_line(head))
		return head.data[4];
	if (!input_name_ends(name, ".tsv"))
		return 0;
	return span_find(head, span_of("\t")) || strcspn(head.data, ",;") >= input_line_length(head)
		       ? '\t'
		       : 0;
}

static int choose_dialect(struct csv_rows *self, jv block, struct error *err)
{
	struct dialect *dialect = &self->dialect;
	const char *name = self->base.name;
	bool is_placed = json_has(block, "header_line");
	struct span head = input_peek(self->input, HEAD_BYTES);

	if (read_delimiter(&dialect->delimiter, json_get_text(block, "delimiter", ""), err) < 0)
		return -1;
	if (!dialect->delimiter)
		dialect->delimiter = stated_delimiter(name, head);
	if (has_sep_line(head)) {
		self->lines++;
		input_skip(self->input, input_line_length(head));
		head = input_rest(self->input);
	}
	dialect->is_literal = json_is_false(json_get(block, "quoted"));
	dialect->header_line = is_placed ? json_get_count(block, "header_line") : 0;
	/* It is given the lines that are left, and counts from the first of those. */
	dialect->header_line -= dialect->header_line ? self->lines : 0;
	dialect_find(dialect, head, json_length(json_get(block, "columns")));
	dialect->header_line += dialect->header_line ? self->lines : 0;
	cells_start(&self->cells, dialect);
	if (dialect->header_line && !is_placed && !self->is_counting)
		warning("%s: line %lld is taken as the header, and what is above it as a title; "
			"'header_line:' in the dataset block settles that",
			name, (long long)dialect->header_line);
	return 0;
}

static int read_header(struct csv_rows *self, jv block, struct error *err)
{
	jv columns = json_get(block, "columns");
	bool has_header = !json_length(columns) || self->dialect.header_line;

	if (has_header && read_record(self, err) < 0)
		return -1;
	return take_names(self, json_length(columns) ? columns : self->cells.list, err);
}

int csv_rows_open(struct stream **out, struct input *input, const char *name,
		  struct row_reading how, struct error *err)
{
	struct csv_rows *self = xalloc(sizeof(*self));

	self->base = (struct stream){ .next = how.is_counting ? next_counted : next_row,
				      .release = release,
				      .name = name };
	self->input = input;
	self->names = jv_array();
	self->is_counting = how.is_counting;
	if (choose_dialect(self, how.block, err) < 0 || read_header(self, how.block, err) < 0) {
		stream_blame(&self->base, err);
		stream_free(&self->base);
		return -1;
	}
	*out = &self->base;
	return 0;
}
