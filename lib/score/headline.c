#include "score/headline.h"

struct headline headline_of(jv metrics)
{
	jv corpus = json_has(metrics, "mean") ? jv_invalid() : json_get(metrics, "corpus");
	jv name, figure;

	json_each_member(corpus, name, figure) {
		if (json_is_true(json_get(figure, "primary")))
			return (struct headline){
				.figure = json_text(name),
				.value = json_number(json_get(figure, "value")),
				.source = figure,
				.lower_is_better =
					json_is_true(json_get(figure, "lower_is_better")),
			};
	}
	return (struct headline){ .value = json_number(json_get(metrics, "mean")),
				  .source = metrics };
}
