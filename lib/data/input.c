#include "data/input.h"

#include <errno.h>
#include <iconv.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>
#include <zlib.h>

#define READ_BYTES 65536
/* No character of any encoding takes more than this many times its bytes in UTF-8. */
#define MOST_GROWTH 12

struct input {
	gzFile file;
	char *encoding;
	iconv_t recoder;
	struct buf raw; /* read, but not yet recoded */
	struct buf text;
	size_t skipped;
	bool ended, failed;
	struct error failure;
};

int input_new(struct input **out, int fd, const char *encoding, struct error *err)
{
	iconv_t recoder = encoding ? iconv_open("UTF-8", encoding) : NULL;

	if ((intptr_t)recoder == -1) {
		close(fd);
		error_format(err, "unknown encoding '%s'", encoding);
		return error_hint(err, "write one that 'iconv -l' lists, such as windows-1252 or "
				       "utf-16");
	}
	*out = xalloc(sizeof(**out));
	(*out)->file = gzdopen(fd, "rb");
	(*out)->encoding = encoding ? xstrdup(encoding) : NULL;
	(*out)->recoder = recoder;
	if (!(*out)->file)
		out_of_memory();
	return 0;
}

struct span input_rest(const struct input *input)
{
	return span_after(span_of_buf(&input->text), input->skipped);
}

void input_skip(struct input *input, size_t count)
{
	input->skipped += count;
}

static int read_piece(struct buf *to, struct input *input, struct error *err)
{
	int size = gzread(input->file, buf_reserve(to, READ_BYTES), READ_BYTES), code = Z_OK;

	buf_truncate(to, to->len + (size > 0 ? (size_t)size : 0));
	input->ended = size <= 0;
	if (input->ended)
		gzerror(input->file, &code);
	if (code == Z_OK)
		return 0;
	if (code == Z_ERRNO)
		return error_system(err, "cannot read");
	error_format(err, "the gzip data is %s", code == Z_BUF_ERROR ? "cut short" : "damaged");
	return error_hint(err, "copy or download the file again");
}

static int recode(struct input *input, struct error *err)
{
	size_t left = input->raw.len, room = MOST_GROWTH * (left + 1);
	char *from = input->raw.data, *to = buf_reserve(&input->text, room);
	bool stuck = iconv(input->recoder, &from, &left, &to, &room) == (size_t)-1 &&
		     (errno == EILSEQ || input->ended);

	/* Some encodings hold a character back, in case an accent follows. */
	if (input->ended)
		iconv(input->recoder, NULL, NULL, &to, &room);
	buf_truncate(&input->text, (size_t)(to - input->text.data));
	buf_drop(&input->raw, input->raw.len - left);
	if (!stuck)
		return 0;
	error_format(err, "the text is not %s", input->encoding);
	return error_hint(err, "correct 'encoding:' in the dataset block");
}

int input_more(struct input *input, struct error *err)
{
	buf_drop(&input->text, input->skipped);
	input->skipped = 0;

	size_t before = input->text.len;

	while (input->text.len == before && !input->ended && !input->failed)
		input->failed = read_piece(input->encoding ? &input->raw : &input->text, input,
					   &input->failure) < 0 ||
				(input->encoding && recode(input, &input->failure) < 0);
	if (input->text.len > before)
		return 1;
	if (input->failed)
		*err = input->failure;
	return input->failed ? -1 : 0;
}

struct span input_peek(struct input *input, size_t size)
{
	while (input_rest(input).len < size && input_more(input, ERROR_IGNORED) > 0)
		continue;
	return input_rest(input);
}

size_t input_line_length(struct span text)
{
	size_t len = 0;

	while (len < text.len && text.data[len] != '\n' && text.data[len] != '\r')
		len++;
	return len == text.len ? len : len + 1 + span_starts(span_after(text, len), "\r\n");
}

int input_line(struct span *out, struct input *input, struct error *err)
{
	size_t searched = 0;

	for (int got = 1;;) {
		struct span rest = input_rest(input);
		size_t len = searched + input_line_length(span_after(rest, searched));

		if (len > MAX_RECORD_BYTES)
			return error_set(err, "the line is longer than the limit of %zu MiB",
					 MAX_RECORD_BYTES >> 20);
		if (len < rest.len || !got || (len && rest.data[len - 1] == '\n')) {
			*out = (struct span){ rest.data, len };
			input_skip(input, len);
			return len > 0;
		}
		searched = len ? len - 1 : 0; /* a last CR may be half of a CRLF */
		got = input_more(input, err);
		if (got < 0)
			return -1;
	}
}

void input_free(struct input *input)
{
	if (!input)
		return;
	gzclose(input->file);
	if (input->encoding)
		iconv_close(input->recoder);
	free(input->encoding);
	buf_release(&input->raw);
	buf_release(&input->text);
	free(input);
}

int input_refuse_encoding(struct error *err)
{
	error_format(err, "the text is not UTF-8");
	return error_hint(err, "save the file as UTF-8; 'encoding:' in the dataset block reads "
			       "other encodings, such as windows-1252 and utf-16");
}

int input_check_text(int64_t *line, struct span text, struct error *err)
{
	size_t valid = text_valid_utf8(text);

	if (valid == text.len)
		return 0;
	for (size_t i = 0; i < valid; i++)
		*line += text.data[i] == '\r' ||
			 (text.data[i] == '\n' && (!i || text.data[i - 1] != '\r'));
	return input_refuse_encoding(err);
}

static bool ends(struct span name, const char *ending)
{
	size_t len = strlen(ending);

	return name.len >= len && strncasecmp(name.data + name.len - len, ending, len) == 0;
}

bool input_name_ends(const char *name, const char *ending)
{
	struct span text = span_of(name);

	if (ends(text, ".gz"))
		text.len -= strlen(".gz");
	return ends(text, ending);
}
