#include "stage/docket.h"

#include <stdlib.h>

#include "base/interrupt.h"
#include "model/usage.h"
#include "run/judgements.h"
#include "score/judge.h"
#include "score/panel.h"
#include "score/rule.h"

static bool is_program(jv question)
{
	return text_starts(json_get_text(question, "model", ""), "exec/");
}

/* Rules and exported records may be a stranger's; an `evaluation` is the user's, as for predict. */
static int check_permission(const struct docket *docket, jv question, jv evaluation,
			    struct error *err)
{
	jv model = json_get(question, "model");

	if (!is_program(question) || json_given(json_get_by(docket->programs, model)) ||
	    json_equal(model, json_get(evaluation, "judge_model")))
		return 0;
	error_format(err, "a record cannot name a program to score with, as '%s' does",
		     json_text(model));
	return error_hint(err, "if you trust it, name it yourself with --exec or --judge-model");
}

static int invite(struct docket *docket, jv who, jv evaluation, struct error *err)
{
	/* Budgets and rates are the tested model's. */
	static const char *const keys[] = { "concurrency", "retries", "task_timeout_sec", NULL };

	if (check_permission(docket, who, evaluation, err) < 0)
		return -1;
	if (!docket->panel) {
		jv limits = jv_object_merge(json_pick(evaluation, keys),
					    json_pick(docket->limits, keys));

		docket->panel = panel_new(limits);
		jv_free(limits);
	}
	if (panel_invite(docket->panel, who, err) == 0)
		return 0;
	return is_program(who) ? -1 : error_prefix(err, "the judge");
}

int docket_invite(struct docket *docket, struct scorer *scorer, jv rule, jv evaluation,
		  struct error *err)
{
	jv checks, check, who;
	int result = 0;

	if (rule_checks(&checks, scorer, rule, false, err) < 0)
		return -1;
	json_each(checks, i, check) {
		if (result < 0 || !rule_asks(check) || (result = judge_model(&who, check, err)) < 0)
			continue;
		result = invite(docket, who, evaluation, err);
		jv_free(who);
	}
	jv_free(checks);
	return result;
}

int docket_recall(struct docket *docket, struct item_state *state, struct error *err)
{
	jv line;
	int got = docket->directory ? judgements_read(&line, docket->directory,
						      json_get_count(state->record, "index"), err)
				    : 0;

	if (got > 0) {
		json_set(&state->record, "judgements", jv_copy(json_get(line, "judgements")));
		jv_free(line);
	}
	/* Those that came with the record belong to the run from now on. */
	if (got == 0 && docket->directory && json_length(json_get(state->record, "judgements")))
		return docket_file(docket, state, jv_invalid(), jv_invalid(), err);
	return got < 0 ? -1 : 0;
}

int docket_ask(int *waiting, struct docket *docket, struct item_state *state, int64_t ticket,
	       struct error *err)
{
	jv questions = state->questions, digest, question;
	int result = 0;

	state->questions = jv_invalid();
	/* From here on a signal must not end the process before the replies are kept. */
	interrupt_catch();
	json_each_member(questions, digest, question) {
		result = invite(docket, question, json_get(state->record, "evaluation"), err);
		if (result < 0)
			break;

		jv sent = jv_copy(question);

		json_set(&sent, "ticket", json_from_count(ticket));
		json_set(&sent, "label",
			 jv_string_fmt("the judge of item %lld",
				       (long long)json_get_count(state->record, "index")));
		if ((result = panel_ask(docket->panel, sent, err)) < 0)
			break;
		(*waiting)++;
	}
	jv_free(questions);
	return result;
}

/* A model's earlier reply to the question was paid for, and stays beside the new one. */
static bool is_superseded(jv earlier, jv question)
{
	return json_equal(json_get(earlier, "digest"), json_get(question, "digest")) &&
	       !json_given(json_get(earlier, "usage")) &&
	       (is_program(question) || json_given(json_get(earlier, "error")));
}

int docket_file(struct docket *docket, struct item_state *state, jv question, jv reply,
		struct error *err)
{
	static const char *const about[] = { "digest", "model", NULL };
	static const char *const stored[] = { "index", "judgements", NULL };
	jv earlier;

	if (jv_is_valid(reply)) {
		jv all = jv_array();

		json_each(json_get(state->record, "judgements"), i, earlier) {
			if (!is_superseded(earlier, question))
				json_append(&all, jv_copy(earlier));
		}
		json_append(&all, jv_object_merge(json_pick(question, about), reply));
		json_set(&state->record, "judgements", all);
		if (!jv_is_valid(state->answered))
			state->answered = jv_object();
		json_set(&state->answered, json_get_text(question, "digest", ""), jv_true());
	}
	if (!docket->directory)
		return 0;

	jv line = json_pick(state->record, stored);
	int result = judgements_save_paid(docket->directory, line, err);

	jv_free(line);
	return result;
}

jv docket_spending(const struct item_state *state)
{
	jv sum = jv_invalid(), reply;
	int64_t calls = 0;

	json_each(json_get(state->record, "judgements"), i, reply) {
		if (!json_given(json_get_by(state->asked, json_get(reply, "digest"))) ||
		    is_program(reply) || json_given(json_get(reply, "error")))
			continue;
		if (!calls++)
			sum = jv_object();
		json_set(&sum, "calls", json_from_count(calls));
		usage_add(&sum, reply);
	}
	return sum;
}

void docket_release(struct docket *docket)
{
	panel_free(docket->panel);
	free(docket->directory);
	jv_free(docket->limits);
	jv_free(docket->programs);
}
