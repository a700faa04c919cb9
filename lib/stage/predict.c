#include "stage/predict.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/interrupt.h"
#include "model/exchange.h"
#include "model/reply.h"
#include "model/transport.h"
#include "run/begin.h"
#include "run/replies.h"
#include "run/saver.h"
#include "solve/agent.h"
#include "spec/revision.h"
#include "stage/answer.h"
#include "store/checkout.h"

/* How long replies in flight are waited for after a first signal. */
#define DRAIN_SECONDS 5
/* Further names are not warned of. */
#define MOST_SERVED_MODELS 5

/*
 * When an item is asked for. Those that have failed before go last: a crowd of items that always
 * fail looks like an outage, and would stop every attempt before it reached the others.
 */
enum round {
	NEVER,
	FIRST,
	LAST
};

struct predicting {
	struct item_set *item_set;
	struct model *model;
	struct client *client;
	struct agent *agent;
	struct run *run;
	struct saver *saver; /* while calls are made for a run */
	const struct predict_sink *sink;
	char *rounds; /* by index */
	int64_t end;
	struct predict_progress progress;
	char *first_error;
	jv served_models;
	jv held;      /* the next item, while there is no room for it */
	int64_t next; /* counts through the indices once for each round */
	bool failed, sink_failed;
	struct error failure;
};

int predict_new(struct predicting **out, struct item_set *item_set, struct error *err)
{
	struct predicting *self = xalloc(sizeof(*self));

	self->item_set = item_set;
	self->served_models = jv_array();
	self->progress.total = item_set->total;
	self->end = spool_end(item_set->items);
	self->rounds = xalloc((size_t)self->end + 1);
	for (int64_t index = 0; index < self->end; index++)
		self->rounds[index] = spool_has(item_set->items, index) ? FIRST : NEVER;
	if (model_open(&self->model, item_set->evaluation, err) < 0 ||
	    client_new(&self->client, self->model, item_set->evaluation, err) < 0 ||
	    agent_new(&self->agent, self->model, self->client, item_set->evaluation,
		      item_set->tasks, err) < 0) {
		predict_free(self);
		return -1;
	}
	*out = self;
	return 0;
}

static jv run_name(const struct item_set *item_set, const char *directory)
{
	jv name = json_get(item_set->evaluation, "name");

	if (!json_is_text(name))
		name = json_get(json_at(item_set->tasks, 0), "name");
	if (json_is_text(name))
		return jv_copy(name);

	char *whole = realpath(directory, NULL);

	name = jv_string(path_name(whole ? whole : directory));
	free(whole);
	return name;
}

static jv wanted_meta(const struct item_set *item_set, const struct model *model,
		      const char *directory)
{
	jv wanted = JV_OBJECT(jv_string("name"), run_name(item_set, directory));

	wanted = jv_object_merge(wanted, model_describe(model));
	wanted = jv_object_merge(wanted, item_set_describe(item_set));
	revision_set(&wanted, REVISION_CURRENT);
	json_set(&wanted, "max_steps", jv_copy(json_get(item_set->evaluation, "max_steps")));
	return wanted;
}

int predict_check_resume(struct item_set *item_set, const char *directory, struct error *err)
{
	struct model *model;

	if (model_open_dry(&model, item_set->evaluation, err) < 0)
		return -1;

	jv wanted = wanted_meta(item_set, model, directory);
	int result = run_check_resume(directory, wanted, item_set->items, err);

	jv_free(wanted);
	model_free(model);
	return result;
}

int predict_begin(struct predicting *self, struct run *run, const char *repo, struct error *err)
{
	jv wanted = wanted_meta(self->item_set, self->model, run->directory);

	json_set(&wanted, "checkout", checkout_describe(repo));

	int result = run_begin(run, wanted, self->item_set->items, err);

	jv_free(wanted);
	if (result < 0)
		return -1;
	self->run = run;
	self->model->revision = revision_of(run->meta);
	self->progress.total = self->item_set->total = json_get_count(run->meta, "total");
	json_replace(&self->item_set->selection, json_or_null(json_get(run->meta, "selection")));
	return 0;
}

/* Calls in flight will be paid for, so they are waited for unless their replies have nowhere to go.
 */
static void fail(struct predicting *self, const struct error *err)
{
	if (!self->failed)
		self->failure = *err;
	self->failed = true;
	client_stop(self->client, self->run ? INFINITY : 0);
}

/* Consumes record. */
static void pass_on(struct predicting *self, jv record)
{
	struct error err;

	if (self->sink_failed) {
		jv_free(record);
	} else if (self->sink->take(self->sink->context, record, &err) < 0) {
		self->sink_failed = true;
		fail(self, &err);
	}
}

/* One name can stand for many checkpoints, so a change in the name that the server gives is told.
 */
static void watch_served_model(struct predicting *self, jv reply)
{
	jv name = json_get(reply, "served_model");

	if (!json_span(name).len || json_contains(self->served_models, name) ||
	    json_length(self->served_models) == MOST_SERVED_MODELS)
		return;
	if (json_length(self->served_models))
		warning("the server named its model '%.200s' and now names it '%.200s'; the run is "
			"marked as mixed",
			json_text(json_at(self->served_models, 0)), json_text(name));
	json_append(&self->served_models, jv_copy(name));
}

/* Consumes item and reply. */
static void pass_on_item(struct predicting *self, jv item, jv reply)
{
	watch_served_model(self, reply);
	json_set(&reply, "turns", jv_invalid());
	item = jv_object_merge(item, reply);
	json_set(&item, "total", json_from_count(self->item_set->total));
	if (json_given(self->item_set->selection))
		json_set(&item, "selection", jv_copy(self->item_set->selection));
	json_set(&item, "evaluation", jv_copy(self->item_set->evaluation));
	if (self->run)
		json_set(&item, "run_id", jv_copy(json_get(self->run->meta, "run_id")));
	pass_on(self, item);
}

/* Consumes reply. */
static int pass_on_kept(struct predicting *self, jv reply, struct error *err)
{
	int64_t index = json_get_count(reply, "index");
	jv item = jv_invalid();

	if (spool_has(self->item_set->items, index) &&
	    spool_get(&item, self->item_set->items, index, err) < 0) {
		jv_free(reply);
		return -1;
	}
	if (!jv_is_valid(item) ||
	    !json_equal(json_get(item, "digest"), json_get(reply, "digest"))) {
		jv_free(item);
		jv_free(reply);
		error_format(err,
			     "%s/" REPLY_PREFIX "%lld.json answers an item that is not this run's",
			     self->run->directory, (long long)index);
		return error_hint(err, "move that file away");
	}
	if (index < self->end)
		self->rounds[index] = NEVER;
	self->progress.kept++;
	client_spend(self->client, reply);
	pass_on_item(self, item, reply);
	return 0;
}

/* An item may have cost something even if it ended in an error. */
static int use_errors(struct predicting *self, struct error *err)
{
	struct stream *errors = NULL;
	int got = errors_open(&errors, self->run->directory, err);
	jv error;

	while (got >= 0 && (got = stream_next(&error, errors, err)) > 0) {
		int64_t index = json_get_count(error, "index");

		if (index >= 0 && index < self->end && self->rounds[index] == FIRST)
			self->rounds[index] = LAST;
		client_spend(self->client, error);
		jv_free(error);
	}
	stream_free(errors);
	return got;
}

static int use_kept(struct predicting *self, struct error *err)
{
	const char *directory = self->run->directory;
	struct stream *replies = NULL;
	jv reply;
	int got = replies_open(&replies, directory, false, err);

	while (got == 0 && (got = stream_next(&reply, replies, err)) > 0)
		got = pass_on_kept(self, reply, err);
	stream_free(replies);
	if (got < 0 || !memchr(self->rounds, FIRST, (size_t)self->end))
		return got;
	/* The totals there are about to go out of date. */
	if (run_note_attempt(self->run, err) < 0 || use_errors(self, err) < 0 ||
	    reserve_take(directory, err) < 0 || run_remove(directory, RUN_METRICS_FILE, err) < 0)
		return -1;
	return run_remove(directory, RUN_SCORES_FILE, err);
}

static void keep(struct predicting *self, jv reply)
{
	struct error err;

	if (reply_save_paid(self->run->directory, reply, &err) < 0)
		fail(self, &err);
}

/* Borrows item and consumes reply. Returns the reply as it is stored. */
static jv file_for(const struct predicting *self, jv item, jv reply)
{
	size_t bytes = spool_size(self->item_set->items, json_get_count(item, "index"));

	return answer_of(reply, item, bytes, self->model->full_name,
			 self->run ? self->run->meta : jv_invalid());
}

static void keep_unfinished(void *context, jv item, jv reply)
{
	reply = file_for(context, item, reply);
	keep(context, reply);
	jv_free(reply);
}

/* Consumes item and reply. */
static void finish_item(struct predicting *self, jv item, jv reply)
{
	if (reply_is_unsent(reply) && !json_given(json_get(reply, "usage"))) {
		jv_free(item);
		jv_free(reply);
		return;
	}
	reply = file_for(self, item, reply);

	jv error = json_get(reply, "error");

	self->progress.answered++;
	if (json_given(error) && !self->progress.errors++)
		self->first_error =
			xformat("item %lld: %s", (long long)json_get_count(item, "index"),
				json_get_text(error, "message", ""));
	if (self->saver)
		saver_add(self->saver, item, reply);
	else
		pass_on_item(self, item, reply);
	client_hold_places(self->client, saver_pending(self->saver));
}

/* A reply is passed on, and its place goes to another call, only once it is stored. */
static void take_saved(struct predicting *self)
{
	struct saved saved;

	for (bool wait = true; saver_take(&saved, self->saver, wait); wait = false) {
		if (!saved.is_stored)
			keep(self, saved.reply);
		pass_on_item(self, saved.item, saved.reply);
	}
	client_hold_places(self->client, saver_pending(self->saver));
}

/* Consumes item. */
static jv ticket_for(jv item)
{
	jv ticket = jv_object();

	json_set(&ticket, "label",
		 jv_string_fmt("item %lld", (long long)json_get_count(item, "index")));
	json_set(&ticket, "messages", jv_copy(json_get(item, "messages")));
	json_set(&ticket, "repeat", jv_copy(json_get(item, "repeat")));
	json_set(&ticket, "item", item);
	return ticket;
}

/* Returns whether an item is held, ready to be started. */
static bool hold_next(struct predicting *self)
{
	struct error err;

	while (!jv_is_valid(self->held) && self->next < 2 * self->end) {
		int round = self->next < self->end ? FIRST : LAST;
		int64_t index = self->next++ % self->end;

		if (self->rounds[index] == round &&
		    spool_get(&self->held, self->item_set->items, index, &err) < 0) {
			fail(self, &err);
			break;
		}
	}
	return jv_is_valid(self->held);
}

/* Consumes item. */
static void start_solving(struct predicting *self, jv item)
{
	struct error ignored;
	jv earlier = jv_invalid();

	if (self->run) {
		char *path = reply_path(self->run->directory, ERROR_PREFIX,
					json_get_count(item, "index"));

		file_read_json(&earlier, path, &ignored);
		free(path);
	}
	if (!json_equal(json_get(earlier, "digest"), json_get(item, "digest")))
		json_replace(&earlier, jv_invalid());
	agent_start(self->agent, item, earlier);
	jv_free(earlier);
}

static void start_items(struct predicting *self)
{
	while (client_has_room(self->client) && hold_next(self)) {
		if (!agent_wants(self->held))
			client_start(self->client, ticket_for(self->held));
		else if (agent_has_room(self->agent))
			start_solving(self, self->held);
		else
			break;
		self->held = jv_invalid();
	}
}

static void take_replies(struct predicting *self)
{
	jv ticket, item, reply;

	while (client_take(&ticket, &reply, self->client)) {
		if (!json_given(json_get(ticket, "item"))) {
			agent_answer(self->agent, ticket, reply);
		} else {
			finish_item(self, jv_copy(json_get(ticket, "item")), reply);
			jv_free(ticket);
		}
	}
	while (agent_take(&item, &reply, self->agent))
		finish_item(self, item, reply);
}

static void heed_stops(struct predicting *self)
{
	double seconds = self->failed && !self->run ? 0 : INFINITY;

	if (interrupt_count())
		seconds = fmin(seconds, interrupt_count() == 1 ? DRAIN_SECONDS : 0);
	else if (!self->failed && !client_failure(self->client))
		return;
	client_stop(self->client, seconds);
	agent_stop(self->agent, seconds);
}

static void make_calls(struct predicting *self)
{
	double started = clock_seconds();
	struct error err;

	interrupt_catch();
	for (;;) {
		heed_stops(self);
		start_items(self);
		self->progress.seconds = clock_seconds() - started;
		if (!self->sink_failed &&
		    self->sink->tick(self->sink->context, &self->progress, &err) < 0) {
			self->sink_failed = true;
			fail(self, &err);
		}
		if (saver_pending(self->saver))
			client_wait(self->client, 0);
		else if (client_pending(self->client) || agent_pending(self->agent))
			client_turn(self->client);
		else
			return;
		take_replies(self);
		if (self->run)
			take_saved(self);
	}
}

int predict_run(struct predicting *self, const struct predict_sink *sink, struct error *err)
{
	jv record;

	self->sink = sink;
	json_each(self->item_set->skipped, i, record)
		pass_on(self, jv_copy(record));
	if (self->run && use_kept(self, err) < 0)
		return -1;
	if (self->run) {
		agent_keep_with(self->agent, (struct agent_keeper){ keep_unfinished, self });
		self->saver = saver_new(self->run->directory);
	}
	make_calls(self);
	saver_free(self->saver);
	self->saver = NULL;
	if (self->run)
		reserve_release(self->run->directory);
	if (!self->failed && !client_failure(self->client))
		return 0;
	*err = self->failed ? self->failure : *client_failure(self->client);
	return -1;
}

static int request_of(jv *out, const struct model *model, jv item, struct error *err)
{
	jv ticket = ticket_for(jv_copy(item));
	struct buf prompt = BUF_INIT;
	int result = 0;

	if (model->program) {
		exec_prompt(&prompt, json_get(ticket, "messages"));
		*out = JV_OBJECT(jv_string("stdin"), json_from_span(span_of_buf(&prompt)));
	} else if (protocol_request(out, model, ticket, err) < 0) {
		result = error_prefix(err, "%s", json_get_text(ticket, "label", ""));
	}
	buf_release(&prompt);
	jv_free(ticket);
	return result;
}

int predict_show_requests(struct writer *to, struct item_set *item_set, struct error *err)
{
	struct model *model = NULL;
	int result = model_open_dry(&model, item_set->evaluation, err);

	for (int64_t index = 0; result == 0 && index < spool_end(item_set->items); index++) {
		jv item = jv_invalid(), request = jv_invalid();

		if (spool_has(item_set->items, index) &&
		    (spool_get(&item, item_set->items, index, err) < 0 ||
		     request_of(&request, model, item, err) < 0 ||
		     writer_record(to, request, err) < 0))
			result = -1;
		jv_free(request);
		jv_free(item);
	}
	model_free(model);
	return result < 0 ? -1 : writer_flush(to, err);
}

const struct predict_progress *predict_progress(const struct predicting *self)
{
	return &self->progress;
}

const char *predict_first_error(const struct predicting *self)
{
	return self->first_error;
}

void predict_free(struct predicting *self)
{
	if (!self)
		return;
	agent_free(self->agent);
	client_free(self->client);
	model_free(self->model);
	jv_free(self->held);
	jv_free(self->served_models);
	free(self->rounds);
	free(self->first_error);
	free(self);
}
