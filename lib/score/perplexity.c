/* How surprising a whole text is, by the word and by the byte. The figures are
 * lm-evaluation-harness's for `loglikelihood_rolling`. */
#include <string.h>

#include "score/characters.h"
#include "score/figure.h"
#include "score/likelihoods.h"
#include "score/python_text.h"

static const char *const known[] = { "word_perplexity", "byte_perplexity", "bits_per_byte", NULL };

/* The text whose words and bytes are counted. */
static borrowed_jv counted_text(const struct check_context *ctx)
{
	if (json_given(ctx->targets))
		return ctx->targets;
	return json_get(json_at(json_get(ctx->record, "continuations"), 0), "text");
}

/* The pieces between runs of white space. Such a run at either end adds an empty one. */
static size_t count_words(struct span text)
{
	size_t words = 1;

	for (bool in_space = false; text.len;) {
		bool is_space = python_is_space(character_take(&text));

		words += is_space && !in_space;
		in_space = is_space;
	}
	return words;
}

static int check_rule(struct scorer *scorer, jv check, struct error *err)
{
	(void)scorer;
	return likelihoods_check_rule(check, known, err);
}

static int check_item(struct check_context *ctx, struct error *err)
{
	jv text = json_scalar_text(counted_text(ctx));
	bool has_text = jv_is_valid(text);

	jv_free(text);
	if (likelihoods_asked(ctx->record) > 1)
		return error_set(err, "the item has %d continuations, but a perplexity is of one",
				 likelihoods_asked(ctx->record));
	/* An item that is only being checked may not have its continuation yet. */
	if (has_text || (!ctx->state && !json_given(ctx->targets)))
		return 0;
	error_format(err, "the text whose words and bytes are counted is %s",
		     json_kind_name(counted_text(ctx)));
	return error_hint(err, "give the item a 'target' that is text, or one continuation");
}

static int grade(struct check_context *ctx, struct error *err)
{
	if (likelihoods_check_reply(ctx->record, 1, err) < 0)
		return -1;

	jv text = json_scalar_text(counted_text(ctx)), metric;
	jv metrics = json_has(ctx->check, "metrics") ? jv_copy(json_get(ctx->check, "metrics"))
						     : json_from_texts(known);

	json_each(metrics, i, metric) {
		bool by_word = strcmp(json_text(metric), "word_perplexity") == 0;
		size_t units = by_word ? count_words(json_span(text)) : json_span(text).len;

		check_add_counts(ctx, json_text(metric), figure_find(json_text(metric)),
				 (double[]){ likelihood_logprob(ctx->record, 0), (double)units });
	}
	ctx->no_answer = true;
	jv_free(metrics);
	jv_free(text);
	return 0;
}

const struct method method_perplexity = {
	.name = "perplexity",
	.target = TARGET_OPTIONAL,
	.options = likelihood_options,
	.check_rule = check_rule,
	.check_item = check_item,
	.grade = grade,
};
