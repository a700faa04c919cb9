#include "score/normalize.h"

static int compile(struct pattern **out, const struct check_context *ctx, struct error *err)
{
	struct span target = ctx->target;
	struct buf source = BUF_INIT;

	if (json_is_true(json_get(ctx->check, "ignore_case")))
		buf_add_text(&source, "(?i)");
	/* A YAML block ends in a newline, which is no part of the pattern. */
	buf_add(&source, target.data, target.len - (target.data[target.len - 1] == '\n'));

	int result = pattern_cached(out, &ctx->scorer->patterns, span_of_buf(&source), err);

	buf_release(&source);
	return result;
}

static int check_item(struct check_context *ctx, struct error *err)
{
	struct pattern *pattern;

	return compile(&pattern, ctx, err);
}

static int grade(struct check_context *ctx, struct error *err)
{
	struct normal_pair pair;
	struct pattern *pattern;

	if (compile(&pattern, ctx, err) < 0)
		return -1;
	normalize_answer(&pair, ctx);
	ctx->score = pattern_test(pattern, pair.answer, err);
	normal_pair_release(&pair);
	return ctx->score < 0 ? -1 : 0;
}

const struct method method_regex = {
	.name = "regex",
	TEXT_METHOD,
	.target_is_pattern = true,
	.check_item = check_item,
	.grade = grade,
};
