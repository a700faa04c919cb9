/* A stream of server-sent events. The first byte picks the protocol, and the second the size of
 * the pieces that the rest arrives in, which must make no difference. */
#include "fuzz.h"
#include "model/exchange.h"
#include "model/sse.h"

static void read_stream(struct buf *out, const struct protocol *protocol, struct span input,
			size_t piece)
{
	struct buf bytes = BUF_INIT;
	struct sse sse;

	sse_init(&sse, protocol);
	do {
		size_t len = input.len < piece ? input.len : piece;

		buf_add(&bytes, input.data, len);
		input = span_after(input, len);
		sse_read(&sse, &bytes, !input.len);
	} while (input.len);
	buf_format(out, "%d %d ", sse.spoilt, sse.state.ended);
	for (int shell = 0; shell < 2 && sse.state.ended; shell++) {
		struct model model = { .protocol = protocol, .revision = REVISION_CURRENT };
		const struct request request = { .shell = jv_bool(shell) };
		jv reply = protocol_reply(&model, &request, 200, sse.state.body);

		if (jv_is_valid(reply))
			json_print(out, reply, JSON_CANONICAL);
		jv_free(reply);
	}
	sse_release(&sse);
	buf_release(&bytes);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct protocol *const protocols[] = { &openai_chat, &openai_responses,
							    &anthropic_messages, &gemini,
							    &openai_completions };
	struct buf whole = BUF_INIT, pieced = BUF_INIT;

	if (size < 2)
		return 0;

	const struct protocol *protocol =
		protocols[(uint8_t)(data[0] - '0') % ARRAY_SIZE(protocols)];

	read_stream(&whole, protocol, input_of(data + 2, size - 2), size);
	read_stream(&pieced, protocol, input_of(data + 2, size - 2), data[1] % 16 + 1);
	REQUIRE(span_equal(span_of_buf(&whole), span_of_buf(&pieced)));
	REQUIRE(is_utf8(span_of_buf(&whole)));
	buf_release(&whole);
	buf_release(&pieced);
	return 0;
}
