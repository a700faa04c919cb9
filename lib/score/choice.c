/* The letter of the option that the answer settles on. */
#include <string.h>

#include "score/choice_reading.h"
#include "score/choice_text.h"
#include "score/method.h"

#define ALPHABET "ABCDEFGHIJKLMNOPQRSTUVWXYZ"

static const char *letters_of(jv check)
{
	return json_get_text(check, "letters", ALPHABET);
}

static int check_rule(struct scorer *scorer, jv check, struct error *err)
{
	const char *letters = letters_of(check);

	(void)scorer;
	if (*letters && !letters[strspn(letters, ALPHABET)])
		return 0;
	error_format(err, "'letters' is '%.40s'", letters);
	return error_hint(err, "list the options' letters in capitals, as in ABCD");
}

/* Those of the item's own options, unless the check names others. */
static const char *item_letters(char room[static sizeof(ALPHABET)], const struct check_context *ctx)
{
	size_t count = (size_t)json_length(json_get(ctx->record, "options"));

	if (!count || count >= sizeof(ALPHABET) || json_has(ctx->check, "letters"))
		return letters_of(ctx->check);
	memcpy(room, ALPHABET, count);
	room[count] = '\0';
	return room;
}

static int target_of(const struct check_context *ctx)
{
	char room[sizeof(ALPHABET)];
	struct options options = { .letters = item_letters(room, ctx) };
	struct buf plain = BUF_INIT;
	struct span target = span_trim(choice_text(&plain, ctx->target));
	int letter = 0;
	bool alone = label_read(&letter, target, &options) == LABEL_ALONE &&
		     !memchr(target.data, '\n', target.len);

	buf_release(&plain);
	return alone && letter != HEDGED ? letter : 0;
}

static int check_item(struct check_context *ctx, struct error *err)
{
	if (target_of(ctx))
		return 0;
	error_format(err, "the target '%s' is not an option's letter",
		     text_excerpt(ctx->target, 60).text);
	return error_hint(err, "with 'answer_index' or 'answer_text' under 'options', "
			       "'{{letter}}' gives it");
}

static int grade(struct check_context *ctx, struct error *err)
{
	char room[sizeof(ALPHABET)];
	struct options options = { item_letters(room, ctx), json_get(ctx->record, "options") };
	struct buf plain = BUF_INIT;
	int letter = choice_read(choice_text(&plain, ctx->answer), &options);

	(void)err;
	buf_release(&plain);
	ctx->unparsed = !letter;
	ctx->score = letter == target_of(ctx);
	if (letter)
		ctx->answer = (struct span){ strchr(ALPHABET, letter), 1 };
	return 0;
}

static const struct field method_options[] = { { .key = "letters" }, { .key = NULL } };

extern const struct method method_choice_v1;

const struct method method_choice = {
	.name = "choice",
	.compares_visible = true,
	.in_task_init = true,
	.v1 = &method_choice_v1,
	.options = method_options,
	.check_rule = check_rule,
	.check_item = check_item,
	.grade = grade,
};
