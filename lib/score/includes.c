#include "score/normalize.h"

static int grade(struct grading *grading, struct error *err)
{
	struct normal_pair pair;

	(void)err;
	normalize_pair(&pair, grading);
	/* A target that normalizing left empty would be in every answer. */
	grading->score = pair.target.len && !pair.emptied
				 ? span_find(pair.answer, pair.target) != NULL
				 : span_equal(pair.answer, pair.target);
	normal_pair_release(&pair);
	return 0;
}

const struct method method_includes = {
	.name = "includes",
	.compares_visible = true,
	.keys = normalize_keys,
	.grade = grade,
};
