/* The first line is a question, and each of the others an option. */
#include "fuzz.h"
#include "spec/option_refs.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct span input = input_of(data, size);
	jv question = JV_ARRAY(json_from_span(take_line(&input))), options = jv_array();

	while (input.len && json_length(options) < MAX_OPTIONS - 1)
		json_append(&options, json_from_span(take_line(&input)));

	int count = json_length(options);

	if (count >= 2) {
		REQUIRE(options_fixed(options, question) >> count == 0);
		json_append(&options, jv_string("None of the above"));
		REQUIRE(options_fixed(options, question) >> count == 1);
	}
	jv_free(options);
	jv_free(question);
	return 0;
}
