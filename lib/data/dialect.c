/* Finds a table's delimiter and header, by reading its first records with each likely delimiter. */
#include "data/cells.h"
#include "data/input.h"

#define MOST_RECORDS 60
#define MOST_TITLES 10

/* The shape of a record that is not blank. */
struct shape {
	int64_t line;
	int count, filled, extent;
	bool follows_blank, is_padded;
};

struct candidate {
	char delimiter;
	struct shape shapes[MOST_RECORDS];
	int count;
	bool is_broken; /* a quoted cell made no sense */
	int header;
	double fit; /* the share of the later records that fit under the header */
};

static struct shape shape_of(jv list, int64_t line, bool follows_blank)
{
	struct shape shape = { .line = line,
			       .count = json_length(list),
			       .extent = cells_extent(list),
			       .follows_blank = follows_blank,
			       .is_padded = json_length(list) > 1 };
	jv cell;

	json_each(list, i, cell) {
		shape.filled += !cell_is_blank(cell);
		shape.is_padded = shape.is_padded && (!i || span_starts(json_span(cell), " "));
	}
	return shape;
}

static void read_shapes(struct candidate *candidate, const struct dialect *dialect,
			struct span head)
{
	struct cells cells;
	int64_t start = dialect->header_line ? dialect->header_line : 1;
	bool follows_blank = false;

	cells_start(&cells, dialect);
	for (int64_t line = 1; head.len && candidate->count < MOST_RECORDS; line++) {
		struct span text = { head.data, input_line_length(head) };
		int got = line < start ? 0 : cells_add_line(&cells, text, ERROR_IGNORED);

		head = span_after(head, text.len);
		candidate->is_broken = got < 0;
		if (got < 0)
			break;
		if (!got)
			continue;

		struct shape shape = shape_of(cells.list, start, follows_blank);

		follows_blank = !shape.filled;
		if (shape.filled)
			candidate->shapes[candidate->count++] = shape;
		start = line + 1;
	}
	cells_release(&cells);
}

static double fit_under(const struct candidate *candidate, int first, int columns)
{
	int fitting = 0, all = candidate->count - first + candidate->is_broken;

	for (int i = first; i < candidate->count; i++) {
		const struct shape *shape = &candidate->shapes[i];

		fitting += shape->count > 1 && shape->extent <= columns;
	}
	return all > 0 ? (double)fitting / all : 0;
}

/* Titles are lone cells, or else narrower than the header and set off from it by a blank line. */
static bool stands_under_titles(const struct candidate *candidate, int header)
{
	const struct shape *shape = &candidate->shapes[header];

	for (int i = 0; i < header; i++) {
		const struct shape *title = &candidate->shapes[i];
		bool is_lone =
			title->filled == 1 && (title->count == 1 || title->extent < title->count);

		if (!is_lone && !(shape->follows_blank && title->extent < shape->extent))
			return false;
	}
	return shape->filled > 1 && fit_under(candidate, header + 1, shape->count) > 0.5;
}

/* The first record, unless a later one stands under titles and it does not head a table itself. */
static int find_header(const struct candidate *candidate)
{
	const struct shape *first = &candidate->shapes[0];

	if (first->filled > 1 && first->extent == first->count &&
	    fit_under(candidate, 1, first->count) > 0.5)
		return 0;
	for (int i = 1; i < candidate->count && i <= MOST_TITLES; i++) {
		if (stands_under_titles(candidate, i))
			return i;
	}
	return 0;
}

static void read_with(struct candidate *candidate, struct dialect dialect, struct span head,
		      int columns)
{
	*candidate = (struct candidate){ .delimiter = dialect.delimiter };
	read_shapes(candidate, &dialect, head);
	if (!columns && !dialect.header_line)
		candidate->header = find_header(candidate);
	candidate->fit = columns ? fit_under(candidate, 0, columns)
				 : fit_under(candidate, candidate->header + 1,
					     candidate->shapes[candidate->header].count);
}

static bool is_better(const struct candidate *a, const struct candidate *b)
{
	const struct shape *ours = &a->shapes[a->header], *theirs = &b->shapes[b->header];

	if (ours->count < 2 || theirs->count < 2)
		return ours->count >= 2;
	if ((a->fit > 0.5) != (b->fit > 0.5))
		return a->fit > 0.5;
	if (ours->line != theirs->line)
		return ours->line < theirs->line;
	return a->fit != b->fit ? a->fit > b->fit : ours->count >= theirs->count;
}

void dialect_find(struct dialect *dialect, struct span head, int columns)
{
	/* In a tie the later wins, as it is less likely to be part of a text. */
	const char given[] = { dialect->delimiter, '\0' };
	const char *delimiters = *given ? given : columns == 1 ? "," : ",;\t";
	struct candidate best = { .delimiter = *delimiters }, other;

	for (const char *at = delimiters; *at; at++) {
		dialect->delimiter = *at;
		read_with(&other, *dialect, head, columns);
		if (at == delimiters || is_better(&other, &best))
			best = other;
	}
	dialect->delimiter = best.delimiter;
	dialect->is_padded = !columns && best.shapes[best.header].is_padded;
	if (!columns && best.header)
		dialect->header_line = best.shapes[best.header].line;
}
