/*
 * Given a record's `evaluation`, talks to that model through the caller, answers each of its tool
 * calls, and prints the replies. Without one, checks how calls are read.
 */
#include "model/tool_calls.h"
#include "check.h"
#include "model/dispatcher.h"
#include "model/reply.h"

static jv parse(const char *text)
{
	struct error err;
	jv value;

	CHECK(json_parse(&value, span_of(text), 0, &err) == 0, "%s", err.message);
	return value;
}

static void keep_reply(void *place, jv reply)
{
	*(jv *)place = jv_object_delete(jv_copy(reply), jv_string("digest"));
}

/* Returns whether the model called a tool. */
static bool take_turn(jv *messages, struct dispatcher *dispatcher)
{
	struct request request = { .messages = *messages, .shell = jv_true() };
	struct buf line = BUF_INIT;
	jv reply = jv_invalid(), call, stored;
	struct calls calls = { .may_ask = true, .heard = keep_reply, .context = &reply };

	request.digest = request_digest(&request);
	while (calls_ask(&stored, &calls, &request, NULL, NULL) == CALL_WAITING) {
		dispatcher_send(dispatcher, &calls);
		dispatcher_turn(dispatcher, true);
	}
	json_print(&line, reply, JSON_COMPACT);
	puts(buf_text(&line));
	CHECK(json_given(json_get(reply, "turn")), "no turn");
	json_append(messages, jv_copy(json_get(reply, "turn")));
	json_each(json_get(reply, "tool_calls"), i, call) {
		jv result = parse("{\"role\": \"tool\"}");

		json_set(&result, "tool_call_id", jv_copy(json_get(call, "id")));
		json_set(&result, "content", jv_string_fmt("result %d", i));
		json_set(&result, "is_error", jv_bool(json_given(json_get(call, "error"))));
		json_append(messages, result);
	}

	bool called = json_length(json_get(reply, "tool_calls"));

	buf_release(&line);
	jv_free(reply);
	jv_free(request.digest);
	calls_release(&calls);
	return called;
}

static void converse(const char *text)
{
	jv evaluation = parse(text),
	   messages = parse("[{\"role\": \"user\", \"content\": \"go\"}]");
	struct dispatcher *dispatcher;
	struct model *model;
	struct error err;

	CHECK(dispatcher_new(&dispatcher, &err) == 0, "%s", err.message);
	CHECK(dispatcher_open_model(&model, dispatcher, evaluation, &err) == 0, "%s", err.message);
	for (int turns = 0; take_turn(&messages, dispatcher); turns++)
		CHECK(turns < 5, "it does not end");
	dispatcher_free(dispatcher);
	jv_free(messages);
	jv_free(evaluation);
}

static void check_arguments(void)
{
	jv cases = parse("[\"{\\\"command\\\": \\\"ls\\\"}\", {\"command\": \"ls\"},"
			 " \"{\\\"command\\\": \\\"l\", \"\", null, {\"command\": [\"ls\"]}]");
	jv calls = jv_array(), name = jv_string(SHELL_NAME), one;

	json_each(cases, i, one)
		tool_calls_add(&calls, jv_null(), name, one);
	json_replace(&calls, tool_calls_for_shell(calls));
	CHECK(json_length(calls) == json_length(cases), "%d calls", json_length(calls));
	json_each(calls, i, one) {
		CHECK(json_is_text(json_get(one, "id")), "case %d", i);
		CHECK(json_given(json_get(one, "command")) == (i < 2), "case %d", i);
		CHECK(json_given(json_get(one, "error")) == (i >= 2), "case %d", i);
	}
	jv_free(name);
	jv_free(calls);
	jv_free(cases);
}

int main(int argc, char **argv)
{
	if (argc > 1)
		converse(argv[1]);
	else
		check_arguments();
	return 0;
}
