/* Revision 1 gives the verdicts that the first release gave, wherever today's differ. */
#include "check.h"
#include "score/method.h"
#include "score/metrics.h"

/* The rule with its target, a reply, and the first release's [status, scored_output, unparsed]. */
static const char *const cases[][3] = {
	{ "{'method':'number','target':'5'}", "4,5 Liter", "['passed','5',null]" },
	{ "{'method':'number','target':'10'}", "\\boxed{2^{10}}", "['passed','10',null]" },
	{ "{'method':'number','target':'42'}", "४२", "['failed',null,true]" },
	{ "{'method':'choice','target':'A'}", "Answer: (A) red or (C) blue",
	  "['passed','A',null]" },
	{ "{'method':'choice','target':'B'}", "答案：B", "['failed',null,true]" },
	{ "{'method':'exact','target':'a b'}", "a\u00a0b", "['failed','a\u00a0b',null]" },
	{ "{'method':'exact','target':'+','normalize':'squad'}", "-", "['passed','-',null]" },
	{ "{'method':'f1','target':'A','normalize':'squad'}", "", "['passed','',null]" },
	{ "{'method':'f1','target':'北京','threshold':0.1}", "北京市", "['failed','北京市',null]" },
	{ "{'method':'json','target':[1]}", "{} [1]", "['passed','[1]',null]" },
	{ "{'method':'regex','target':'^\\\\h$'}", "h", "['passed','h',null]" },
	{ "{'method':'exact','target':'C','extract':': (C)'}", ":\u00a0C", "['failed',null,true]" },
	{ "{'method':'judge','judge':{'model':'openai/j','rubric':'r'}}", "VERDICT: PASS ✅",
	  "['infra_error',null,null]" },
	{ "{'method':'script','script':'v','error_exit_code':9}", "", "['failed','',null]" },
};

static jv parse(const char *text)
{
	struct buf json = BUF_INIT;
	struct error err;
	jv value;

	for (; *text; text++)
		buf_add(&json, *text == '\'' ? "\"" : text, 1);
	CHECK(json_parse(&value, span_of_buf(&json), 0, &err) == 0, "%s", err.message);
	buf_release(&json);
	return value;
}

/* A judge says what the reply does, of an answer that has no verdict. */
static jv judge(struct scorer *scorer, jv rule, const char *reply)
{
	bool judged = json_given(json_get(rule, "judge"));
	struct item_state state = { .record = parse("{'sandbox':{'script':{'exit_code':9}}}"),
				    .calls.may_ask = true };
	struct error err = ERROR_INIT;
	jv verdict;

	json_set(&state.record, "output", jv_string(judged ? "work" : reply));
	json_set(&state.record, "target", jv_copy(json_get(rule, "target")));
	if (scorer_judge(&verdict, scorer, rule, &state, &err) != 1) {
		for (size_t i = 0; i < state.calls.count; i++)
			json_set(&state.record, "judgements",
				 JV_ARRAY(JV_OBJECT(jv_string("digest"),
						    jv_copy(state.calls.wanted[i].digest),
						    jv_string("output"), jv_string(reply))));
		calls_release(&state.calls);
		state.calls = (struct calls){ .may_ask = false };
		CHECK(scorer_judge(&verdict, scorer, rule, &state, &err) == 1, "%s", err.message);
	}

	jv seen = JV_ARRAY(json_or_null(json_get(verdict, "status")),
			   json_or_null(json_get(verdict, "scored_output")),
			   json_or_null(json_get(verdict, "unparsed")));

	jv_free(verdict);
	item_state_release(&state);
	return seen;
}

static void check_metrics(int revision)
{
	struct metrics *metrics = metrics_new();
	jv verdict = parse("{'status':'passed','score':1,'task_name':'t','groups':{'g':'x'}}");

	metrics_add(metrics, verdict);

	jv totals = metrics_finish(metrics, 1, jv_invalid(), revision);

	CHECK(json_given(json_get(json_get(json_get(totals, "tasks"), "t"), "groups")) ==
		      (revision > REVISION_1),
	      "a task's groups in revision %d", revision);
	jv_free(totals);
	jv_free(verdict);
	metrics_free(metrics);
}

int main(void)
{
	struct scorer scorer = { .rule = jv_invalid() };

	methods_install();
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		jv rule = parse(cases[i][0]), old = parse(cases[i][2]);

		for (int revision = REVISION_2; revision >= REVISION_1; revision--) {
			scorer_use_revision(&scorer, revision);

			jv seen = judge(&scorer, rule, cases[i][1]);

			CHECK(json_equal(seen, old) == (revision == REVISION_1), "revision %d: %s",
			      revision, cases[i][0]);
			jv_free(seen);
		}
		jv_free(rule);
		jv_free(old);
	}
	scorer_release(&scorer);
	check_metrics(REVISION_1);
	check_metrics(REVISION_2);
	return 0;
}
