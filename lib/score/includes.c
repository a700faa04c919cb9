#include "score/normalize.h"

static int grade(struct check_context *ctx, struct error *err)
{
	struct normal_pair pair;

	(void)err;
	normalize_pair(&pair, ctx);
	/* A target that normalizing left empty would be in every answer. */
	ctx->score = pair.target.len && !pair.emptied ? span_find(pair.answer, pair.target) != NULL
						      : span_equal(pair.answer, pair.target);
	normal_pair_release(&pair);
	return 0;
}

const struct method method_includes = {
	.name = "includes",
	TEXT_METHOD,
	.grade = grade,
};
