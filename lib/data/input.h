#ifndef DATA_INPUT_H
#define DATA_INPUT_H
#include "base/error.h"
#include "base/text.h"

/* The text of a file of rows, a piece at a time: without gzip, and recoded if that was asked for.
 * Errors name no place, and come only once the text before the fault has been read. */
struct input;

/* Takes over fd. `encoding` is one of iconv's names, or NULL to leave the bytes as they are. */
int input_new(struct input **out, int fd, const char *encoding, struct error *err);
/* What has been read and not yet skipped. Valid until more is read. */
struct span input_rest(const struct input *input);
void input_skip(struct input *input, size_t count);
/* Returns 1 if it made the rest longer, or 0 at the end. */
int input_more(struct input *input, struct error *err);
/* The rest, after reading until it is `size` bytes or there is no more to be had. */
struct span input_peek(struct input *input, size_t size);
/* Returns 1 and the next line with its end, which it skips; 0 at the end. */
int input_line(struct span *out, struct input *input, struct error *err);
void input_free(struct input *input);

/* Whether a file's name has that ending, in either case, with or without .gz after it. */
bool input_name_ends(const char *name, const char *ending);
/* The length of the first line with its LF, CRLF or CR; all of the text if it has no end. */
size_t input_line_length(struct span text);
/* Fails unless text is UTF-8, and then adds to *line the lines that end before the fault. */
int input_check_text(int64_t *line, struct span text, struct error *err);
/* Says that the file is not UTF-8, and what to do. Always -1. */
int input_refuse_encoding(struct error *err);
#endif
