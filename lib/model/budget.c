#include "model/budget.h"

#include <math.h>

#include "model/usage.h"

/* A sum of decimal costs may fall short of the limit that it equals. */
#define ROUNDING 1e-9
#define PRICES_HINT                                                                                \
	"add 'prices: {input: 0.4, output: 1.6}', for a million tokens, to a player's file; or "   \
	"use --max-tokens-total"

int budget_init(struct budget *out, const struct model *model, jv limits, struct error *err)
{
	*out = (struct budget){
		.max_cost = fmin(json_number(json_get(limits, "max_cost")), INFINITY),
		.max_tokens = fmin(json_number(json_get(limits, "max_tokens_total")), INFINITY),
		.prices = model->prices,
	};
	if (model->program && isfinite(fmin(out->max_cost, out->max_tokens))) {
		error_format(err, "a budget needs token counts, and '%s' gives none",
			     model->full_name);
		return error_hint(err, "use --limit-instances in its place");
	}
	if (isfinite(out->max_cost) && !json_given(model->prices) &&
	    !json_is_true(json_get(model->provider, "reports_cost"))) {
		error_format(err, "--max-cost needs the prices of '%s'", model->full_name);
		return error_hint(err, PRICES_HINT);
	}
	return 0;
}

void budget_spend(struct budget *budget, jv reply)
{
	reply = usage_paid(reply);

	int64_t tokens = usage_tokens(json_get(reply, "usage"));
	double cost = json_number(json_get(reply, "cost"));

	budget->tokens += fmax((double)tokens, 0);
	/* It may have been stored before the prices were given. */
	if (isnan(cost))
		cost = usage_cost(json_get(reply, "usage"), budget->prices);
	budget->cost += fmax(cost, 0);
	if (isnan(cost) && tokens > 0 && !json_given(json_get(reply, "error")))
		budget->unpriced = true;
}

int budget_check(const struct budget *budget, struct error *err)
{
	if (budget->cost >= budget->max_cost * (1 - ROUNDING)) {
		error_format(err, "the budget of %.6g is spent", budget->max_cost);
		return error_hint(err, "raise --max-cost to go on");
	}
	if (budget->tokens >= budget->max_tokens) {
		error_format(err, "the budget of %.0f tokens is spent", budget->max_tokens);
		return error_hint(err, "raise --max-tokens-total to go on");
	}
	if (budget->uncounted && isfinite(fmin(budget->max_cost, budget->max_tokens))) {
		error_format(err,
			     "a reply came without token counts, so the budget cannot be kept");
		return error_hint(err, "use --limit-instances in its place");
	}
	if (budget->unpriced && isfinite(budget->max_cost)) {
		error_format(err, "a reply came without its cost, so the budget cannot be kept");
		return error_hint(err, PRICES_HINT);
	}
	return 0;
}
