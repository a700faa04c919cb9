#include "score/normalize.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

#include "score/characters.h"
#include "score/gptnt_answer.h"

const char *const normalize_keys[] = { "ignore_case", "normalize", "delete", NULL };

int normalize_check(jv check, struct error *err)
{
	static const char *const forms[] = { "none", "bytes", "squad", "gptnt", "gptnt-ocr", NULL };
	const char *form = json_get_text(check, "normalize", "none");

	if (text_among(form, forms))
		return 0;
	error_format(err, "unknown 'normalize' form '%s'", form);
	return error_hint(err, "use one of: squad, gptnt, gptnt-ocr, none, bytes");
}

bool normalize_is_verbatim(jv check)
{
	static const char *const forms[] = { "none", "bytes", NULL };

	return text_among(json_get_text(check, "normalize", ""), forms);
}

static bool is_letter_or_digit(int32_t character)
{
	utf8proc_category_t category = utf8proc_category(character);

	return (category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_LO) ||
	       (category >= UTF8PROC_CATEGORY_ND && category <= UTF8PROC_CATEGORY_NO);
}

/* Takes the characters at the start for which the test gives `wanted`. */
static struct span take_while(struct span *text, bool (*test)(int32_t), bool wanted)
{
	struct span taken = *text, rest = *text;

	while (rest.len && test(character_take(&rest)) == wanted)
		*text = rest;
	taken.len -= text->len;
	return taken;
}

struct span next_word(struct span *text)
{
	take_while(text, character_is_space, true);
	return take_while(text, character_is_space, false);
}

/* Each of these appends its form of the text. */
typedef void rewriter(struct buf *out, struct span text);

static void lower(struct buf *out, struct span text)
{
	while (text.len)
		character_add(out, utf8proc_tolower(character_take(&text)));
}

static void fold_case(struct buf *out, struct span text)
{
	text_add_mapped(out, text, UTF8PROC_CASEFOLD | UTF8PROC_COMPOSE);
}

static void fold_case_v1(struct buf *out, struct span text)
{
	uint8_t *folded = NULL;
	ssize_t len = utf8proc_map((const uint8_t *)text.data, (ssize_t)text.len, &folded,
				   UTF8PROC_CASEFOLD | UTF8PROC_COMPOSE | UTF8PROC_STABLE);

	buf_add(out, folded, len > 0 ? (size_t)len : 0);
	free(folded);
}

static void drop_punctuation(struct buf *out, struct span text)
{
	for (size_t i = 0; i < text.len; i++) {
		if (!ispunct((uint8_t)text.data[i]))
			buf_add_char(out, text.data[i]);
	}
}

static void drop_articles(struct buf *out, struct span text)
{
	while (text.len) {
		struct span gap = take_while(&text, is_letter_or_digit, false);
		struct span word = take_while(&text, is_letter_or_digit, true);

		if (span_equal(word, span_of("a")) || span_equal(word, span_of("an")) ||
		    span_equal(word, span_of("the")))
			word = span_of(" ");
		buf_add(out, gap.data, gap.len);
		buf_add(out, word.data, word.len);
	}
}

static void single_spaces(struct buf *out, struct span text)
{
	for (struct span word; (word = next_word(&text)).len;) {
		buf_add_text(out, out->len ? " " : "");
		buf_add(out, word.data, word.len);
	}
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

static struct span rewrite(struct buf *room, struct span text, rewriter *step)
{
	struct buf made = BUF_INIT;

	step(&made, text);
	buf_release(room);
	*room = made;
	return span_of_buf(room);
}

static struct span normal_form(struct buf *room, struct span text, const char *form)
{
	if (strcmp(form, "none") == 0)
		return text;
	text = rewrite(room, text, lower);
	if (strcmp(form, "squad") == 0) {
		text = rewrite(room, text, drop_punctuation);
		text = rewrite(room, text, drop_articles);
		return rewrite(room, text, single_spaces);
	}
	text = span_trim(rewrite(room, text, gptnt_drop_fences));
	if (strcmp(form, "gptnt") == 0)
		return text;
	text = rewrite(room, text, breaks_to_spaces);
	text = rewrite(room, text, single_spaces);
	return rewrite(room, text, keep_ocr_tokens);
}

static void delete_from_answer(struct normal_pair *pair, struct span cut)
{
	struct buf kept = BUF_INIT;
	struct span rest = pair->answer;

	for (const char *found; (found = span_find(rest, cut));) {
		buf_add(&kept, rest.data, (size_t)(found - rest.data));
		rest = span_after(rest, (size_t)(found - rest.data) + cut.len);
	}
	buf_add(&kept, rest.data, rest.len);
	buf_release(&pair->answer_room);
	pair->answer_room = kept;
	pair->answer = span_trim(span_of_buf(&kept));
}

static const char *form_of(const struct check_context *ctx)
{
	return normalize_is_verbatim(ctx->check) ? "none"
						 : json_get_text(ctx->check, "normalize", "none");
}

static struct span trimmed(const struct check_context *ctx, struct span text)
{
	return strcmp(json_get_text(ctx->check, "normalize", ""), "bytes") == 0 ? text
										: span_trim(text);
}

static struct span normal_text(struct buf *room, const struct check_context *ctx, struct span text)
{
	if (json_is_true(json_get(ctx->check, "ignore_case")))
		text = rewrite(room, text, ctx->revision == REVISION_1 ? fold_case_v1 : fold_case);
	return normal_form(room, text, form_of(ctx));
}

void normalize_answer(struct normal_pair *out, struct check_context *ctx)
{
	jv cut = json_get(ctx->check, "delete");
	struct error checked_before;

	*out = (struct normal_pair){ .answer_room = BUF_INIT };
	ctx->answer = trimmed(ctx, ctx->answer);
	out->answer = normal_text(&out->answer_room, ctx, ctx->answer);
	if (json_given(cut) && check_fill(&cut, ctx, cut, true, &checked_before) == 0) {
		struct buf room = BUF_INIT;
		struct span normal = normal_text(
			&room, ctx,
			ctx->verbatim ? json_span(cut) : text_visible(&room, json_span(cut)));

		if (normal.len)
			delete_from_answer(out, normal);
		buf_release(&room);
		jv_free(cut);
	}
}

static struct span strip(struct span text, const char *among)
{
	while (text.len && *text.data && strchr(among, *text.data))
		text = span_after(text, 1);
	while (text.len && text.data[text.len - 1] && strchr(among, text.data[text.len - 1]))
		text.len--;
	return text;
}

/* Lower case and single spaces, without as much of the punctuation around it as can be spared. */
static struct span mild_form(struct buf *room, struct span text)
{
	static const char *const spared[] = { " .,;:!?\"'`*_()[]", " .\"'`" };

	text = rewrite(room, text, lower);
	text = rewrite(room, text, single_spaces);
	for (size_t i = 0; i < ARRAY_SIZE(spared); i++) {
		if (strip(text, spared[i]).len)
			return strip(text, spared[i]);
	}
	return text;
}

void normalize_pair(struct normal_pair *out, struct check_context *ctx)
{
	normalize_answer(out, ctx);
	out->target = normal_text(&out->target_room, ctx, trimmed(ctx, ctx->target));
	if (ctx->revision == REVISION_1 || span_trim(out->answer).len || span_trim(out->target).len)
		return;
	out->answer = mild_form(&out->answer_room, ctx->answer);
	out->target = mild_form(&out->target_room, ctx->target);
	out->emptied = true;
}

void normal_pair_release(struct normal_pair *pair)
{
	buf_release(&pair->answer_room);
	buf_release(&pair->target_room);
}
