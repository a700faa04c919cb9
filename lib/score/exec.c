/* The user's own program: the record on its stdin, the score on its stdout. */
#include "base/digest.h"
#include "score/method.h"
#include "spec/item.h"

static struct request request_of(const struct check_context *ctx, jv model)
{
	jv input = jv_copy(ctx->record),
	   fields = JSON_PICK(ctx->record, "messages", "row", "target", "output");
	struct buf line = BUF_INIT;

	json_set(&input, "judgements", jv_invalid());
	json_set(&input, "scored_output", json_from_span(ctx->answer));
	json_print(&line, input, JSON_COMPACT);
	buf_add_char(&line, '\n');
	json_set(&fields, "check", jv_copy(ctx->check));
	json_set(&fields, "model", jv_copy(model));

	struct digest digest = digest_of_json(fields);
	jv message = item_message("user", json_take_buf(&line));

	jv_free(fields);
	jv_free(input);
	return (struct request){ .judge = JSON_OBJECT({ "model", jv_copy(model) }),
				 .messages = JV_ARRAY(message),
				 .digest = jv_string(digest.hex) };
}

static int check_rule(struct scorer *scorer, jv check, struct error *err)
{
	(void)scorer;
	if (text_starts(json_get_text(json_get(check, "judge"), "model", ""), "exec/"))
		return 0;
	error_format(err, "there is no program to score with");
	return error_hint(err, "pass --exec PROGRAM");
}

static int grade(struct check_context *ctx, struct error *err)
{
	jv model = json_get(json_get(ctx->check, "judge"), "model"), reply, result;
	struct request request = request_of(ctx, model);
	/* No reply is used again, since the program may have been changed since. */
	int got = check_ask(&reply, ctx, &request, NULL, NULL, err);

	request_release(&request);
	if (got == 0) {
		struct span said = span_trim(json_span(json_get(reply, "output")));

		if (json_parse(&result, said, 0, err) < 0)
			result = json_from_span(said);
		got = check_take_result(ctx, result, err);
		jv_free(result);
	}
	return got < 0 ? error_prefix(err, "the scoring program") : got;
}

const struct method method_exec = {
	.name = "exec",
	.target = TARGET_OPTIONAL,
	.check_rule = check_rule,
	.grade = grade,
};
