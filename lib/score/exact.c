#include "score/normalize.h"

static int grade(struct check_context *ctx, struct error *err)
{
	struct normal_pair pair;

	(void)err;
	normalize_pair(&pair, ctx);
	ctx->score = span_equal(pair.answer, pair.target);
	normal_pair_release(&pair);
	return 0;
}

const struct method method_exact = {
	.name = "exact",
	TEXT_METHOD,
	.grade = grade,
};
