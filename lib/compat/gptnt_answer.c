#include "compat/gptnt_answer.h"

#include <ctype.h>
#include <string.h>

#define LONGEST_TAG 256

static const char *const thoughts[] = { "thought", "thinking", "think", NULL };
static const char *const actions[] = { "action", NULL };

/* Splits the text around its first such tag. Without one, all of it is `before`. */
static bool split_at_tag(struct span *before, struct span *text, const char *const *names,
			 bool closing)
{
	*before = *text;
	for (const char *at; (at = span_find(*text, span_of(closing ? "</" : "<")));) {
		*text = span_after(*text, (size_t)(at - text->data) + 1 + closing);
		for (const char *const *name = names; *name; name++) {
			struct span rest = *text;

			if (!span_take(&rest, *name) || !rest.len ||
			    (*rest.data != '>' && !isspace((uint8_t)*rest.data)))
				continue;

			const char *end = memchr(rest.data, '>',
						 rest.len < LONGEST_TAG ? rest.len : LONGEST_TAG);

			if (!end)
				continue;
			before->len = (size_t)(at - before->data);
			*text = span_after(rest, (size_t)(end - rest.data) + 1);
			return true;
		}
	}
	*text = span_after(*text, text->len);
	return false;
}

static void drop_closed_thoughts(struct buf *out, struct span text)
{
	struct span rest = text, before, thought;

	while (split_at_tag(&before, &rest, thoughts, false) &&
	       split_at_tag(&thought, &rest, thoughts, true)) {
		buf_add_span(out, before);
		text = rest;
	}
	buf_add_span(out, text);
}

static struct span action_of(struct span text)
{
	struct span rest = text, body;

	while (split_at_tag(&body, &rest, actions, false)) {
		split_at_tag(&body, &rest, actions, true);
		if (span_trim(body).len)
			return body;
	}
	split_at_tag(&body, &text, thoughts, false);
	return body;
}

static void drop_fences(struct buf *out, struct span text)
{
	while (text.len) {
		if (span_take(&text, "```")) {
			span_take(&text, "json");
			continue;
		}
		if (span_take(&text, "<|begin_of_box|>") || span_take(&text, "<|end_of_box|>"))
			continue;
		buf_add_char(out, *text.data);
		text = span_after(text, 1);
	}
}

static struct span stated_answer(struct span text)
{
	if (text.len == 3 && text.data[0] == '<' && isalpha((uint8_t)text.data[1]) &&
	    text.data[2] == '>')
		return (struct span){ text.data + 1, 1 };

	const char *newline = memrchr(text.data, '\n', text.len);
	struct span line =
		span_trim(span_after(text, newline ? (size_t)(newline - text.data) + 1 : 0));

	if (span_take(&line, "final"))
		line = span_trim(line);
	if (!span_take(&line, "answer"))
		return text;
	line = span_trim(line);
	if (!span_take(&line, ":") && !span_take(&line, "-"))
		return text;
	return span_trim(line).len ? span_trim(line) : text;
}

struct span gptnt_answer(struct buf *room, struct span reply)
{
	struct buf spoken = BUF_INIT;

	drop_closed_thoughts(&spoken, reply);
	drop_fences(room, action_of(span_of_buf(&spoken)));
	buf_release(&spoken);
	return stated_answer(span_trim(span_of_buf(room)));
}

const struct reply_format gptnt_reply_format = { "gptnt", gptnt_answer };

static void trim(struct buf *out, struct span text)
{
	buf_add_span(out, span_trim(text));
}

static void breaks_to_spaces(struct buf *out, struct span text)
{
	while (text.len) {
		size_t len = span_starts(text, "<br>") ? 4 : span_starts(text, "<br/>") ? 5 : 0;

		buf_add(out, len ? " " : text.data, 1);
		text = span_after(text, len ? len : 1);
	}
}

/* The length of what GPTNT's OCR rule keeps at the start of the text, in single spaces. */
static size_t ocr_token(struct span text)
{
	static const char *const whole[] = { "what?", "what ?", "★" };
	const uint8_t *at = (const uint8_t *)text.data;

	for (size_t i = 0; i < ARRAY_SIZE(whole); i++) {
		if (span_starts(text, whole[i]))
			return strlen(whole[i]);
	}
	if (text.len >= 5 && isdigit(at[0]) && at[1] == '.' && isdigit(at[2]) && isdigit(at[3]) &&
	    isdigit(at[4]))
		return 5;
	return islower(*at) || isdigit(*at) || *at == ' ';
}

static void keep_ocr_tokens(struct buf *out, struct span text)
{
	while (text.len) {
		size_t len = ocr_token(text);

		buf_add(out, text.data, len);
		text = span_after(text, len ? len : 1);
	}
}

const struct normal_form gptnt_form = { "gptnt", { normalize_lower, drop_fences, trim } };
const struct normal_form gptnt_ocr_form = { "gptnt-ocr",
					    { normalize_lower, drop_fences, trim, breaks_to_spaces,
					      normalize_spaces, keep_ocr_tokens } };
