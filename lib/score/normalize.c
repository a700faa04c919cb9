#include "score/normalize.h"

#include <assert.h>
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

#include "score/characters.h"
#include "score/scan.h"

#define MOST_FORMS 8

const struct field normalize_options[] = {
	{ .key = "ignore_case", .kind = FIELD_BOOLEAN },
	{ .key = "normalize" },
	{ .key = "delete" },
	{ .key = NULL },
};

bool normalize_is_verbatim(jv check)
{
	static const char *const names[] = { "none", "bytes", NULL };

	return text_among(json_get_text(check, "normalize", ""), names);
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

void normalize_lower(struct buf *out, struct span text)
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
		buf_add_span(out, gap);
		buf_add_span(out, word);
	}
}

void normalize_spaces(struct buf *out, struct span text)
{
	for (struct span word; (word = next_word(&text)).len;) {
		buf_add_text(out, out->len ? " " : "");
		buf_add_span(out, word);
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

static const struct normal_form squad = {
	"squad", { normalize_lower, drop_punctuation, drop_articles, normalize_spaces }
};
static const struct normal_form *forms[MOST_FORMS] = { &squad };
static const struct reply_format *reply_format;

void normal_form_register(const struct normal_form *form)
{
	size_t count = 0;

	while (forms[count])
		count++;
	assert(count + 1 < MOST_FORMS);
	forms[count] = form;
}

void reply_format_register(const struct reply_format *format)
{
	reply_format = format;
}

/* NULL if the check names none that changes the text. */
static const struct normal_form *find_form(jv check)
{
	const struct normal_form *const *form = forms;

	while (*form && !json_has_text(check, "normalize", (*form)->name))
		form++;
	return *form;
}

int normalize_check(jv check, struct error *err)
{
	const char *parse = json_get_text(check, "parse", NULL);
	const char *form = json_get_text(check, "normalize", NULL);
	struct buf names = BUF_INIT;

	if (parse && !(reply_format && strcmp(parse, reply_format->name) == 0)) {
		error_format(err, "unknown 'parse' format '%s'", parse);
		return reply_format
			       ? error_hint(
					 err,
					 "the only one is %s; 'extract' takes a pattern of yours",
					 reply_format->name)
			       : -1;
	}
	if (!form || find_form(check) || normalize_is_verbatim(check))
		return 0;
	for (size_t i = 0; forms[i]; i++)
		buf_format(&names, "%s, ", forms[i]->name);
	error_format(err, "unknown 'normalize' form '%s'", form);
	error_format_hint(err, "use one of: %snone, bytes", buf_text(&names));
	buf_release(&names);
	return -1;
}

struct span normalize_parse(struct buf *room, jv check, struct span reply)
{
	return json_has(check, "parse") ? reply_format->answer(room, reply) : reply;
}

static void delete_from_answer(struct normal_pair *pair, struct span cut)
{
	struct buf kept = BUF_INIT;
	struct span rest = pair->answer;

	for (const char *found; (found = span_find(rest, cut));) {
		buf_add(&kept, rest.data, (size_t)(found - rest.data));
		rest = span_after(rest, (size_t)(found - rest.data) + cut.len);
	}
	buf_add_span(&kept, rest);
	buf_release(&pair->answer_room);
	pair->answer_room = kept;
	pair->answer = span_trim(span_of_buf(&kept));
}

static struct span trimmed(const struct check_context *ctx, struct span text)
{
	return json_has_text(ctx->check, "normalize", "bytes") ? text : span_trim(text);
}

static struct span normal_text(struct buf *room, const struct check_context *ctx, struct span text)
{
	const struct normal_form *form = find_form(ctx->check);

	if (json_is_true(json_get(ctx->check, "ignore_case")))
		text = rewrite(room, text, ctx->revision == REVISION_1 ? fold_case_v1 : fold_case);
	for (size_t i = 0; form && form->steps[i]; i++)
		text = rewrite(room, text, form->steps[i]);
	return text;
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

/* Lower case and single spaces, without as much of the punctuation around it as can be spared. */
static struct span mild_form(struct buf *room, struct span text)
{
	static const char *const spared[] = { " .,;:!?\"'`*_()[]", " .\"'`" };

	text = rewrite(room, text, normalize_lower);
	text = rewrite(room, text, normalize_spaces);
	for (size_t i = 0; i < ARRAY_SIZE(spared); i++) {
		struct span kept = text;

		take_bytes(&kept, spared[i]);
		drop_bytes(&kept, spared[i]);
		if (kept.len)
			return kept;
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
