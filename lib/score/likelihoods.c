#include "score/likelihoods.h"

#include <math.h>

#include "score/figure.h"

#define LETTERS 26
/* So that the sum over any run stays finite. */
#define LARGEST_LOGPROB 1e290

const struct field likelihood_options[] = {
	{ .key = "metrics", .kind = FIELD_TEXTS, .since = REVISION_2 },
	{ .key = NULL },
};

static int refuse_metric(const char *name, const char *const *known, struct error *err)
{
	struct buf names = BUF_INIT;

	for (const char *const *each = known; *each; each++)
		buf_format(&names, "%s%s", each == known ? "" : ", ", *each);
	error_format(err, "unknown metric '%.100s'", name);
	error_format_hint(err, "use one of: %s", buf_text(&names));
	buf_release(&names);
	return -1;
}

int likelihoods_check_rule(jv check, const char *const *known, struct error *err)
{
	static const char *const textual[] = { "extract", "parse", "threshold", NULL };
	jv metrics = json_get(check, "metrics"), metric;

	for (const char *const *key = textual; *key; key++) {
		if (!json_has(check, *key))
			continue;
		error_format(err, "the method '%s' does not take '%s'",
			     json_get_text(check, "method", ""), *key);
		return error_hint(err, "remove that key, or choose another method");
	}
	if (json_given(metrics) && !json_length(metrics)) {
		error_format(err, "'metrics' is empty");
		return error_hint(err, "name one, such as %s, or remove the key", known[0]);
	}
	json_each(metrics, i, metric) {
		if (!text_among(json_text(metric), known))
			return refuse_metric(json_text(metric), known, err);
		for (int j = 0; j < i; j++) {
			if (json_equal(json_at(metrics, j), metric))
				return error_set(err, "'metrics' has '%s' twice",
						 json_text(metric));
		}
	}
	return 0;
}

int likelihoods_asked(jv record)
{
	return json_length(json_get(record, "continuations"));
}

double likelihood_logprob(jv record, int continuation)
{
	return json_number(
		json_get(json_at(json_get(record, "likelihoods"), continuation), "logprob"));
}

bool likelihood_is_greedy(jv record, int continuation)
{
	return json_is_true(
		json_get(json_at(json_get(record, "likelihoods"), continuation), "greedy"));
}

int64_t likelihood_tokens_cut(jv record, int continuation)
{
	int64_t count =
		json_get_count(json_at(json_get(record, "likelihoods"), continuation), "truncated");

	return count > 0 ? count : 0;
}

int likelihoods_check_reply(jv record, int count, struct error *err)
{
	jv likelihoods = json_get(record, "likelihoods");

	if (!json_is_list(likelihoods)) {
		error_format(err, "the reply has no 'likelihoods'");
		return error_hint(err,
				  "this method scores only the replies of 'solver: likelihood'");
	}
	if (json_length(likelihoods) != count)
		return error_set(err, "the reply has %d 'likelihoods', but %d are needed",
				 json_length(likelihoods), count);
	for (int i = 0; i < count; i++) {
		if (!(fabs(likelihood_logprob(record, i)) <= LARGEST_LOGPROB))
			return error_set(err, "likelihood %d has no finite 'logprob'", i + 1);
	}
	return 0;
}

jv option_label(int option)
{
	return option < LETTERS ? jv_string_fmt("%c", 'A' + option) : jv_string_fmt("%d", option);
}

int option_of_label(jv label)
{
	jv scalar = json_scalar_text(label);
	struct span text = span_trim(json_span(scalar));
	int64_t option = -1;

	if (text.len == 1 && text.data[0] >= 'A' && text.data[0] <= 'Z')
		option = text.data[0] - 'A';
	else if (!text_to_count(&option, text) || option >= MOST_OPTIONS)
		option = -1;
	jv_free(scalar);
	return (int)option;
}
