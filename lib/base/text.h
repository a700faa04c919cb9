#ifndef BASE_TEXT_H
#define BASE_TEXT_H
#include "base/buf.h"

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

/* The marker for the omitted middle of a long output: CUT_START, the number of bytes, CUT_END. */
#define CUT_START "\n["
#define CUT_END " bytes left out]\n"

/* A view of bytes that something else owns. They may include NULs. */
struct span {
	const char *data;
	size_t len;
};

struct span span_of(const char *text);
struct span span_of_buf(const struct buf *buf);
/* A NUL-terminated copy, for the caller to free. */
char *span_dup(struct span text);
void buf_add_span(struct buf *buf, struct span text);
/* What follows the first `count` bytes. */
struct span span_after(struct span text, size_t count);
/* Reads the first character and returns its size. An invalid byte is the character -1. */
size_t span_decode(int32_t *out, struct span text);
/* Without Unicode white space at either end. */
struct span span_trim(struct span text);
bool span_equal(struct span a, struct span b);
bool span_starts(struct span text, const char *prefix);
/* Steps past the prefix if the text starts with it. */
bool span_skip(struct span *text, const char *prefix);
/* Steps past the word if the text starts with it, in either case. */
bool span_take(struct span *text, const char *word);
/* The first occurrence of needle, or NULL. */
const char *span_find(struct span text, struct span needle);

bool text_starts(const char *text, const char *prefix);
bool text_ends(const char *text, const char *suffix);
/* Whether the NULL-terminated list holds word. */
bool text_among(const char *word, const char *const *list);
/* Whether the NULL-terminated list holds word, in either case. */
bool span_among_any_case(struct span word, const char *const *list);
/* Whether text fits one of the NULL-terminated globs, in either case. */
bool text_fits_any(const char *text, const char *const *globs);
/* Reads a whole number written in decimal digits alone. */
bool text_to_count(int64_t *out, struct span text);

/* The length of the longest prefix that is valid UTF-8. */
size_t text_valid_utf8(struct span text);
/* Appends text with control characters and invalid bytes spelt out; keeps newlines and tabs. */
void text_add_printable(struct buf *out, struct span text);
/* Appends text as one printable line of at most `columns`. Returns the columns that it took. */
size_t text_add_line(struct buf *out, struct span text, size_t columns);
/* Such a line as a value, for a message: text_excerpt(text, 60).text. */
struct excerpt {
	char text[2048];
};

struct excerpt text_excerpt(struct span text, size_t columns);
/* Appends the word as a shell would read it back, in quotes if it needs them. */
void text_add_shell_word(struct buf *out, const char *word);

/* The best match for a misspelt word, among candidates offered one at a time. */
struct nearest {
	const char *word;
	const char *best; /* NULL until a candidate is close enough to be meant */
	size_t distance;
};

void nearest_offer(struct nearest *search, const char *candidate);
#endif
