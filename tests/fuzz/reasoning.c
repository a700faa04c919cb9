/* A reply's text. The first byte says whether it was cut off. Reasoning and answer must be parts of
 * the text, in that order, and must not part a character. */
#include "model/reasoning.h"
#include "fuzz.h"

static bool is_within(struct span part, struct span text)
{
	return !part.len ||
	       (part.data >= text.data && part.data + part.len <= text.data + text.len);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct reasoning_split split;

	if (!size)
		return 0;

	struct span text = input_of(data + 1, size - 1);

	if (!reasoning_split(&split, text, data[0] % 2, jv_invalid()))
		return 0;
	REQUIRE(is_within(split.reasoning, text) && is_within(split.answer, text));
	REQUIRE(!split.reasoning.len || !split.answer.len ||
		split.reasoning.data + split.reasoning.len <= split.answer.data);
	REQUIRE(!is_utf8(text) || (is_utf8(split.reasoning) && is_utf8(split.answer)));
	return 0;
}
