#include "stage/score.h"

#include <math.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/interrupt.h"
#include "base/spool.h"
#include "run/shard.h"
#include "score/metrics.h"
#include "score/panel.h"
#include "score/rule.h"
#include "score/script_failures.h"
#include "spec/item.h"
#include "spec/task.h"
#include "stage/docket.h"
#include "stage/overrides.h"

/* How many records may be held back behind one that waits for a judge. */
#define WINDOW 1024
/* How long replies in flight are waited for after a first signal. */
#define DRAIN_SECONDS 5

struct slot {
	struct item_state state;
	jv rule;
	jv judge_model; /* where it is not the rule's own */
	int waiting;	/* replies */
	bool done;
};

struct scoring {
	struct scorer scorer;
	struct docket docket;
	bool ask;
	struct overrides overrides;
	jv judge_model;
	jv run_id, run_judge, selection, skipped;
	scoring_sink *sink;
	void *context;
	struct slot *window;
	int64_t first, end; /* the tickets of the records in it */

	struct spool *verdicts;
	struct metrics *metrics;
	bool *taken; /* by index */
	size_t capacity;
	struct scoring_tally tally;
	jv script_failures;
	bool has_error;
	struct error first_error;
	int64_t error_index; /* of its item, or -1 if the judge stopped */
};

int scoring_new(struct scoring **out, const struct score_options *options, bool totals,
		struct error *err)
{
	struct scoring *self = xalloc(sizeof(*self));

	self->ask = options->ask;
	self->judge_model = json_from_text(options->judge_model);
	self->docket.limits = jv_copy(options->limits);
	self->docket.programs = overrides_programs(options);
	self->skipped = jv_array();
	self->window = xalloc(WINDOW * sizeof(*self->window));
	self->metrics = totals ? metrics_new() : NULL;
	if (overrides_read(&self->overrides, &self->scorer, options, err) < 0 ||
	    (totals && spool_new(&self->verdicts, err) < 0)) {
		scoring_free(self);
		return -1;
	}
	*out = self;
	return 0;
}

/* The model that takes the place of each of a record's judges; lent, and absent if none does. */
static jv judge_for(const struct scoring *self, jv evaluation, jv record)
{
	jv named[] = { self->judge_model, json_get(evaluation, "judge_model"),
		       json_get(record, "judge_model"), self->run_judge };

	for (size_t i = 0; i < ARRAY_SIZE(named); i++) {
		if (json_is_text(named[i]))
			return named[i];
	}
	return jv_invalid();
}

static jv judged_by(jv rule, jv model)
{
	return jv_is_valid(model) ? rule_with_judge(rule, json_text(model)) : jv_copy(rule);
}

int scoring_check_judges(struct scoring *self, jv tasks, jv evaluation, struct error *err)
{
	jv seen = jv_object(), pin, task;
	int result = 0;

	json_each(tasks, i, pin) {
		/* A task that has left the cache is checked with its first item. */
		if (result < 0 || task_pinned(&task, &seen, pin, err) < 0 ||
		    !rule_asks(json_get(task, "verification")))
			continue;

		jv rule = judged_by(json_get(task, "verification"),
				    judge_for(self, evaluation, jv_invalid()));

		if (docket_invite(&self->docket, &self->scorer, rule, evaluation, err) < 0)
			result =
				error_prefix(err, "the task '%s'", json_get_text(task, "name", ""));
		jv_free(rule);
	}
	jv_free(seen);
	return result;
}

void scoring_expect(struct scoring *self, jv meta)
{
	json_replace(&self->run_id, jv_copy(json_get(meta, "run_id")));
	json_replace(&self->run_judge, jv_copy(json_get(json_get(meta, "judge"), "model")));
	json_replace(&self->selection, jv_copy(json_get(meta, "selection")));
	json_replace(&self->skipped, json_or_null(json_get(meta, "skipped_members")));
	scorer_use_revision(&self->scorer, revision_of(meta));
	self->tally.total = json_get_count(meta, "total");
}

void scoring_keep_in(struct scoring *self, const char *directory)
{
	free(self->docket.directory);
	self->docket.directory = xstrdup(directory);
}

void scoring_send_to(struct scoring *self, scoring_sink *sink, void *context)
{
	self->sink = sink;
	self->context = context;
}

static int take_place(jv *record, struct scoring *self, struct error *err)
{
	int64_t index, total;

	if (item_index(&index, *record, self->tally.seen, err) < 0 ||
	    item_total(&total, *record, err) < 0)
		return -1;
	if (jv_is_valid(self->run_id) && !json_equal(json_get(*record, "run_id"), self->run_id)) {
		error_format(err, "the record is not from the run in the output directory");
		return error_hint(err, "give predict the same --output, or use --metrics FILE");
	}
	self->taken = xgrow(self->taken, &self->capacity, (size_t)index, sizeof(bool));
	if (self->verdicts && self->taken[index]) {
		error_format(err, "an earlier record has the index %lld too", (long long)index);
		return error_hint(err,
				  "score each run by itself, or have the records numbered anew: "
				  "jq -c 'del(.index, .total)'");
	}
	self->taken[index] = true;
	if (total > self->tally.total)
		self->tally.total = total;
	if (!jv_is_valid(self->selection))
		self->selection = json_or_null(json_get(*record, "selection"));
	json_set(record, "index", json_from_count(index));
	return 0;
}

static void note_error(struct scoring *self, jv record)
{
	const struct error *stop = self->docket.panel ? panel_failure(self->docket.panel) : NULL;

	int64_t index = json_get_count(record, "index");

	/* The lowest index is named, whichever came first. */
	if (!error_is_from_scoring(record) ||
	    (self->has_error && !stop && index > self->error_index))
		return;
	self->has_error = true;
	self->error_index = stop ? -1 : index;
	if (stop) {
		self->first_error = *stop;
		error_format_prefix(&self->first_error, "the judge");
	} else {
		error_format(&self->first_error, "item %lld: %s", (long long)index,
			     json_get_text(json_get(record, "error"), "message", ""));
	}
}

static int count(struct scoring *self, const struct slot *slot, struct error *err)
{
	jv record = slot->state.record, score = json_get(record, "score");

	if (json_given(score)) {
		self->tally.scored++;
		self->tally.sum += json_number(score);
	} else if (status_is_error(json_get_text(record, "status", ""))) {
		self->tally.errors++;
		note_error(self, record);
	}
	if (!self->verdicts)
		return 0;
	if (self->ask)
		script_failures_add(&self->script_failures, record);

	jv verdict = metrics_verdict(record);

	/* The snapshot has the task's rule and judge, so others must be said here. */
	if (self->overrides.any)
		json_set(&verdict, "verification", jv_copy(json_get(record, "verification")));
	if (jv_is_valid(slot->judge_model))
		json_set(&verdict, "judge_model", jv_copy(slot->judge_model));
	metrics_add(self->metrics, verdict);

	int result = spool_put(self->verdicts, json_get_count(record, "index"), verdict, err);

	jv_free(verdict);
	return result;
}

static struct slot *slot_of(const struct scoring *self, int64_t ticket)
{
	return &self->window[ticket % WINDOW];
}

/* Scores the record, or asks what that takes. */
static int advance(struct scoring *self, int64_t ticket, struct error *err)
{
	struct slot *slot = slot_of(self, ticket);
	struct item_state *state = &slot->state;
	jv verdict;
	int got = scorer_judge(&verdict, &self->scorer, slot->rule, state, err);

	if (got <= 0)
		return got < 0 ? -1 : docket_ask(&slot->waiting, &self->docket, state, ticket, err);
	state->record = jv_object_merge(state->record, verdict);
	if (jv_is_valid(state->asked))
		json_set(&state->record, "judging", docket_spending(state));
	slot->done = true;
	return count(self, slot, err);
}

/* What an earlier scoring left would be taken for this one's. */
static void drop_spent_fields(jv *record)
{
	json_set(record, "unparsed", jv_invalid());
	json_set(record, "judging", jv_invalid());
	if (error_is_from_scoring(*record))
		json_set(record, "error", jv_invalid());
}

static int admit(struct scoring *self, struct slot *slot, struct error *err)
{
	jv *record = &slot->state.record;

	if (take_place(record, self, err) < 0)
		return -1;
	drop_spent_fields(record);
	slot->rule = overrides_apply(&self->overrides, *record);
	slot->state.may_ask = self->ask;
	if (json_given(slot->rule))
		json_set(record, "verification", jv_copy(slot->rule));
	if (!rule_asks(slot->rule))
		return 0;
	if (check_method(slot->rule) != &method_exec)
		slot->judge_model =
			jv_copy(judge_for(self, json_get(*record, "evaluation"), *record));
	if (jv_is_valid(slot->judge_model))
		json_set(record, "judge_model", jv_copy(slot->judge_model));
	json_replace(&slot->rule, judged_by(slot->rule, slot->judge_model));
	return docket_recall(&self->docket, &slot->state, err);
}

static void release_slot(struct slot *slot)
{
	item_state_release(&slot->state);
	jv_free(slot->rule);
	jv_free(slot->judge_model);
	*slot = (struct slot){ .done = false };
}

/* A record that failed is neither waiting nor done, and is dropped. */
static int pass_on(struct scoring *self, struct error *err)
{
	int result = 0;

	for (; scoring_is_busy(self) && !slot_of(self, self->first)->waiting; self->first++) {
		struct slot *slot = slot_of(self, self->first);

		if (slot->done && self->sink &&
		    self->sink(self->context, slot->state.record, err) < 0) {
			self->sink = NULL;
			result = -1;
		}
		release_slot(slot);
	}
	return result;
}

/* Calls in flight will be paid for, so they are left to end. Always -1. */
static int stop_asking(struct scoring *self)
{
	if (self->docket.panel)
		panel_stop(self->docket.panel, INFINITY);
	return -1;
}

bool scoring_is_busy(const struct scoring *self)
{
	return self->first < self->end;
}

/* Consumes question and reply. */
static int take_reply(struct scoring *self, jv question, jv reply, struct error *err)
{
	int64_t ticket = json_get_count(question, "ticket");
	struct slot *slot = slot_of(self, ticket);
	int result = 0;

	if (jv_is_valid(reply))
		result = docket_file(&self->docket, &slot->state, question, reply, err);
	else
		slot->state.may_ask = false;
	jv_free(question);
	return --slot->waiting || result < 0 ? result : advance(self, ticket, err);
}

int scoring_turn(struct scoring *self, bool wait, struct error *err)
{
	struct panel *panel = self->docket.panel;
	struct error later;
	jv question, reply;
	int result = 0;

	if (scoring_is_busy(self) && panel) {
		panel_turn(panel, wait);
		if (interrupt_count())
			panel_stop(panel, interrupt_count() == 1 ? DRAIN_SECONDS : 0);
		while (panel_take(&question, &reply, panel)) {
			if (take_reply(self, question, reply, result < 0 ? &later : err) < 0)
				result = stop_asking(self);
		}
	}
	return pass_on(self, result < 0 ? &later : err) < 0 ? stop_asking(self) : result;
}

int scoring_drain(struct scoring *self, struct error *err)
{
	struct error later;
	int result = 0;

	while (scoring_is_busy(self)) {
		if (scoring_turn(self, true, result < 0 ? &later : err) < 0)
			result = -1;
	}
	return result;
}

int scoring_push(struct scoring *self, jv record, struct error *err)
{
	while (self->end - self->first == WINDOW) {
		if (scoring_turn(self, true, err) < 0) {
			jv_free(record);
			return -1;
		}
	}

	int64_t ticket = self->end++;
	struct slot *slot = slot_of(self, ticket);

	slot->state.record = record;
	if (item_is_skipped(record)) {
		if (!jv_is_valid(self->run_id))
			json_append(&self->skipped, item_skipped_member(record));
		slot->done = true;
	} else if (admit(self, slot, err) < 0 || advance(self, ticket, err) < 0) {
		return stop_asking(self);
	} else {
		self->tally.seen++;
	}
	return pass_on(self, err) < 0 ? stop_asking(self) : 0;
}

static int hand_back(void *place, jv record, struct error *err)
{
	(void)err;
	json_replace(place, jv_copy(record));
	return 0;
}

int scoring_add(jv *record, struct scoring *self, struct error *err)
{
	struct error later;

	scoring_send_to(self, hand_back, record);

	int result = scoring_push(self, jv_copy(*record), err);

	if (scoring_drain(self, result < 0 ? &later : err) < 0)
		result = -1;
	scoring_send_to(self, NULL, NULL);
	return result;
}

struct scoring_tally scoring_tally(const struct scoring *self)
{
	struct scoring_tally tally = self->tally;
	jv run = JV_OBJECT(jv_string("total"), json_from_count(tally.total), jv_string("selection"),
			   json_or_null(self->selection));

	tally.share = run_share(run);
	jv_free(run);
	return tally;
}

const struct error *scoring_first_error(const struct scoring *self)
{
	return self->has_error ? &self->first_error : NULL;
}

/* metrics.json goes first and comes back last, so it never stands beside other verdicts. */
static int save(struct scoring *self, jv metrics, const char *directory, struct error *err)
{
	char *path = path_join(directory, RUN_SCORES_FILE);
	int result = 0;

	if (run_remove(directory, RUN_METRICS_FILE, err) < 0 ||
	    spool_save(self->verdicts, path, err) < 0 ||
	    run_save(directory, RUN_METRICS_FILE, metrics, err) < 0)
		result = -1;
	free(path);
	return result;
}

int scoring_finish(jv *out, struct scoring *self, const char *directory, struct error *err)
{
	jv metrics = metrics_finish(self->metrics, self->tally.total, self->skipped,
				    scorer_revision(&self->scorer));

	script_failures_warn(self->script_failures);
	if (directory && save(self, metrics, directory, err) < 0) {
		jv_free(metrics);
		return -1;
	}
	*out = metrics;
	return 0;
}

void scoring_free(struct scoring *self)
{
	if (!self)
		return;
	for (; scoring_is_busy(self); self->first++)
		release_slot(slot_of(self, self->first));
	scorer_release(&self->scorer);
	docket_release(&self->docket);
	spool_free(self->verdicts);
	metrics_free(self->metrics);
	overrides_release(&self->overrides);
	jv_free(self->judge_model);
	jv_free(self->run_id);
	jv_free(self->run_judge);
	jv_free(self->selection);
	jv_free(self->skipped);
	jv_free(self->script_failures);
	free(self->window);
	free(self->taken);
	free(self);
}
