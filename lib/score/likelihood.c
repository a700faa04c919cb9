/* Which option the model finds likeliest, or whether it would write the one continuation itself.
 * The metrics are lm-evaluation-harness's for `multiple_choice` and `loglikelihood`. */
#include <math.h>
#include <string.h>

#include "score/figure.h"
#include "score/likelihoods.h"
#include "score/python_text.h"

static const char *const known[] = { "acc",	    "acc_norm",	 "acc_bytes", "acc_mutual_info",
				     "exact_match", "binary_f1", "mcc",	      "perplexity",
				     NULL };
static const char *const without_options[] = { "acc", "perplexity", NULL };

static int option_count(jv record)
{
	return json_length(json_get(record, "options"));
}

static jv metrics_of(const struct check_context *ctx)
{
	if (json_has(ctx->check, "metrics"))
		return jv_copy(json_get(ctx->check, "metrics"));
	return option_count(ctx->record) ? JSON_TEXTS("acc", "acc_norm", "acc_bytes")
					 : json_from_texts(without_options);
}

static bool has_metric(const struct check_context *ctx, const char *name)
{
	jv metric;

	json_each(json_get(ctx->check, "metrics"), i, metric) {
		if (strcmp(json_text(metric), name) == 0)
			return true;
	}
	return false;
}

static int gold_count(const struct check_context *ctx)
{
	return json_is_list(ctx->targets) ? json_length(ctx->targets) : 1;
}

static borrowed_jv gold_label(const struct check_context *ctx, int place)
{
	return json_is_list(ctx->targets) ? json_at(ctx->targets, place) : ctx->targets;
}

/* acc_mutual_info needs each continuation again, without a context. */
static int needed(const struct check_context *ctx, int given)
{
	int options = option_count(ctx->record);

	if (!options)
		return 1;
	return given == 2 * options || has_metric(ctx, "acc_mutual_info") ? 2 * options : options;
}

static int check_rule(struct scorer *scorer, jv check, struct error *err)
{
	(void)scorer;
	return likelihoods_check_rule(check, known, err);
}

static int check_golds(const struct check_context *ctx, int options, struct error *err)
{
	for (int i = 0; i < gold_count(ctx); i++) {
		int gold = option_of_label(gold_label(ctx, i));

		if (gold >= 0 && gold < options)
			continue;
		error_format(err, "the target %s is none of the %d options",
			     json_given(gold_label(ctx, i)) ? json_excerpt(gold_label(ctx, i)).text
							    : "null",
			     options);
		return error_hint(err, "give an option's letter or its index from 0, as "
				       "'answer_index' or 'answer_text' under 'options' does");
	}
	return 0;
}

static int check_metric(const struct check_context *ctx, const char *name, struct error *err)
{
	int options = option_count(ctx->record);

	if (!options && !text_among(name, without_options)) {
		error_format(err, "the metric '%s' needs options, and the item has none", name);
		return error_hint(err, "give the task 'options', or use acc or perplexity");
	}
	if (options && strcmp(name, "perplexity") == 0) {
		error_format(err, "the metric 'perplexity' is for items without options");
		return error_hint(err, "remove it from 'metrics'");
	}
	if (strcmp(name, "binary_f1") == 0 && options != 2) {
		error_format(err, "'binary_f1' needs 2 options, and the item has %d", options);
		return error_hint(err, "'mcc' takes any number");
	}
	if (options && figure_find(name) && gold_count(ctx) != 1)
		return error_set(err, "'%s' needs one right option, and the item has %d", name,
				 gold_count(ctx));
	return 0;
}

static int check_item(struct check_context *ctx, struct error *err)
{
	int options = option_count(ctx->record), asked = likelihoods_asked(ctx->record);
	jv value;

	if (options > MOST_OPTIONS)
		return error_set(err, "the item has more than %d options", MOST_OPTIONS);
	json_each(json_get(ctx->record, "options"), i, value) {
		if (!json_is_text(value))
			return error_set(err, "option %d is %s, not text", i + 1,
					 json_kind_name(value));
	}
	json_each(json_get(ctx->check, "metrics"), i, value) {
		if (check_metric(ctx, json_text(value), err) < 0)
			return -1;
	}
	if (asked && asked != needed(ctx, asked)) {
		error_format(err, "the item has %d continuations for %d options, but needs %d",
			     asked, options, needed(ctx, asked));
		return error_hint(err, "give one for each option, and for 'acc_mutual_info' each "
				       "again with an empty context");
	}
	return options ? check_golds(ctx, options, err) : 0;
}

/* What the metric ranks the option by. */
static double merit(jv record, const char *metric, int option)
{
	struct span text = json_span(json_at(json_get(record, "options"), option));
	double logprob = likelihood_logprob(record, option);

	if (strcmp(metric, "acc_norm") == 0)
		return logprob / (double)python_length(text);
	if (strcmp(metric, "acc_bytes") == 0)
		return logprob / (double)text.len;
	if (strcmp(metric, "acc_mutual_info") == 0)
		return logprob - likelihood_logprob(record, option_count(record) + option);
	return logprob;
}

/* As numpy's argmax: the first wins a tie, and a NAN, from an empty option, wins outright. */
static int best_option(jv record, const char *metric)
{
	double most = merit(record, metric, 0);
	int best = 0;

	for (int i = 1; i < option_count(record) && !isnan(most); i++) {
		double value = merit(record, metric, i);

		if (!(value <= most)) {
			most = value;
			best = i;
		}
	}
	return best;
}

static bool is_right(const struct check_context *ctx, const char *metric, int chosen)
{
	bool by_greedy = strcmp(metric, "exact_match") == 0;

	for (int i = 0; i < gold_count(ctx); i++) {
		int gold = option_of_label(gold_label(ctx, i));

		if (by_greedy ? likelihood_is_greedy(ctx->record, gold) : gold == chosen)
			return true;
	}
	return false;
}

static void grade_options(struct check_context *ctx, const char *metric)
{
	const struct figure *figure = figure_find(metric);
	int chosen = best_option(ctx->record, metric);

	if (figure)
		check_add_counts(ctx, metric, figure,
				 (double[]){ option_of_label(gold_label(ctx, 0)), chosen });
	else
		check_add_score(ctx, metric, is_right(ctx, metric, chosen));
}

static void grade_continuation(struct check_context *ctx, const char *metric)
{
	const struct figure *figure = figure_find(metric);

	if (figure)
		check_add_counts(ctx, metric, figure,
				 (double[]){ likelihood_logprob(ctx->record, 0) });
	else
		check_add_score(ctx, metric, likelihood_is_greedy(ctx->record, 0));
}

/* The answer is the option that the first check chose, or without a check the likeliest. */
static void set_answer(struct check_context *ctx, jv metrics)
{
	const char *leading = NULL;
	jv metric;

	json_each(metrics, i, metric) {
		if (!leading && !figure_find(json_text(metric)))
			leading = json_text(metric);
	}

	jv label = option_label(best_option(ctx->record, leading ? leading : "acc"));

	buf_add_span(&ctx->text, json_span(label));
	ctx->answer = span_of_buf(&ctx->text);
	jv_free(label);
}

static int grade(struct check_context *ctx, struct error *err)
{
	int given = json_length(json_get(ctx->record, "likelihoods"));
	bool has_options = option_count(ctx->record) > 0;

	if (likelihoods_check_reply(ctx->record, needed(ctx, given), err) < 0)
		return -1;

	jv metrics = metrics_of(ctx), metric;

	json_each(metrics, i, metric)
		(has_options ? grade_options : grade_continuation)(ctx, json_text(metric));
	ctx->no_answer = !has_options;
	if (has_options)
		set_answer(ctx, metrics);
	jv_free(metrics);
	return 0;
}

const struct method method_likelihood = {
	.name = "likelihood",
	.target = TARGET_OPTIONAL,
	.options = likelihood_options,
	.check_rule = check_rule,
	.check_item = check_item,
	.grade = grade,
};
