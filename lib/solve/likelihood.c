/*
 * The log-probabilities of given continuations. An item's texts go through the chat template if it
 * asks for that, are tokenized, and are then scored. Its values so far are stored as its one turn.
 */
#include <stdlib.h>

#include "model/reply.h"
#include "model/usage.h"
#include "solve/pairs.h"
#include "solve/solver.h"
#include "solve/token_plan.h"

/* A long continuation that is scored token by token is stored after so many, and at its end. */
#define UNSAVED_REPLIES 64
/* The longest of "A", "yes" and "false". */
#define LABEL_BYTES 5

struct shared {
	const struct solver_context *context;
	struct token_server server;
	int items;	 /* under way */
	int64_t tokens;	 /* the sum of their `tokens` */
	int last_tokens; /* of the last item that was tokenized, and the guess for the next */
	bool warned_of_cut;
};

struct state;

/* Takes the replies to the requests that were queued, none of which is an error, and queues more.
 * Returns absent, or the item's reply or error. */
typedef jv stage(struct state *self, jv replies);

struct state {
	struct solving *solving;
	struct shared *shared;
	stage *next;
	jv pairs;
	jv asked;  /* the conversations, or the texts, that the queued requests are about */
	jv digest; /* of the sequences, once it has been needed */
	jv served_model;
	struct token_plan plan;
	int tokens;  /* the most that it holds in the server's context */
	int unsaved; /* replies since the values were last stored */
};

static void queue(struct state *self, struct request request)
{
	request.label =
		jv_string_fmt("item %lld", (long long)json_get_count(self->solving->item, "index"));
	calls_queue(&self->solving->calls, request);
}

static borrowed_jv digest_of(struct state *self)
{
	if (!jv_is_valid(self->digest))
		self->digest = sequences_digest(&self->plan.sequences);
	return self->digest;
}

static void save_progress(struct state *self)
{
	jv reply = JSON_OBJECT({ "likelihoods", sequences_progress(&self->plan.sequences) },
			       { "served_model", jv_copy(self->served_model) });

	reply = jv_object_merge(reply, jv_copy(self->solving->spent));
	json_replace(
		&self->solving->turns,
		JV_ARRAY(JSON_OBJECT({ "asked", jv_copy(digest_of(self)) }, { "reply", reply })));
	self->solving->is_unsaved = true;
	self->unsaved = 0;
}

/* Stored values serve only for the same tokens. */
static void restore_progress(struct state *self)
{
	jv turn = json_at(self->solving->turns, 0), reply = json_get(turn, "reply");

	if (!json_given(turn) || !json_equal(json_get(turn, "asked"), digest_of(self)))
		return;
	sequences_restore(&self->plan.sequences, json_get(reply, "likelihoods"));
	usage_add(&self->solving->spent, reply);
	json_replace(&self->served_model, jv_copy(json_get(reply, "served_model")));
}

static jv finished_reply(const struct state *self)
{
	jv reply = reply_new(span_of(""), span_of(""), "stop", jv_null());

	json_set(&reply, "likelihoods",
		 sequences_likelihoods(&self->plan.sequences, &self->shared->server, self->pairs));
	json_set(&reply, "served_model", json_or_null(self->served_model));
	return reply;
}

static jv score(struct state *self, jv replies)
{
	size_t finished = sequences_finished(&self->plan.sequences);
	jv reply = json_at(replies, 0);
	struct request request;

	if (jv_is_valid(reply)) {
		jv error = token_plan_take(&self->plan, reply);

		json_replace(&self->served_model, jv_copy(json_get(reply, "served_model")));
		self->unsaved++;
		if (jv_is_valid(error))
			return error;
	}
	if (!token_plan_next(&request, &self->plan))
		return finished_reply(self);
	if (self->unsaved >= UNSAVED_REPLIES ||
	    sequences_finished(&self->plan.sequences) > finished)
		save_progress(self);
	queue(self, request);
	return jv_invalid();
}

static void warn_of_cut(const struct state *self)
{
	for (size_t i = 0; !self->shared->warned_of_cut && i < self->plan.sequences.count; i++) {
		if (!self->plan.sequences.all[i].cut)
			continue;
		warning("item %lld: its context is too long, and loses its first %d tokens; each "
			"likelihood that is cut so has the number in 'truncated'",
			(long long)json_get_count(self->solving->item, "index"),
			self->plan.sequences.all[i].cut);
		self->shared->warned_of_cut = true;
	}
}

static bool are_labels(jv pairs)
{
	jv pair;

	json_each(pairs, i, pair) {
		size_t bytes = span_trim(json_span(json_get(pair, "continuation"))).len;

		/* Among several, short words are more likely answers than labels. */
		if (bytes > (json_length(pairs) > 3 ? 2 : LABEL_BYTES))
			return false;
	}
	return true;
}

static void hold_tokens(struct state *self, int tokens)
{
	self->shared->tokens += tokens - self->tokens;
	self->tokens = tokens;
}

static jv take_tokens(struct state *self, jv replies)
{
	jv tokens = jv_object(), reply, ids;
	int place = 0;

	json_each(replies, i, reply) {
		json_each(json_get(reply, "tokens"), j, ids)
			tokens = jv_object_set(tokens, jv_copy(json_at(self->asked, place++)),
					       jv_copy(ids));
		json_each(json_get(reply, "partial"), j, ids) {
			if (!json_contains(self->plan.partial, ids))
				json_append(&self->plan.partial, jv_copy(ids));
		}
	}

	jv error =
		sequences_make(&self->plan.sequences, &self->shared->server, self->pairs, tokens);

	jv_free(tokens);
	if (jv_is_valid(error))
		return error;
	self->shared->last_tokens = sequences_longest(&self->plan.sequences);
	hold_tokens(self, self->shared->last_tokens);
	warn_of_cut(self);
	restore_progress(self);
	self->plan.has_labels = are_labels(self->pairs);
	self->next = score;
	return jv_invalid();
}

static jv ask_tokens(struct state *self, jv replies)
{
	const struct token_server *server = &self->shared->server;
	jv text;

	(void)replies;
	json_replace(&self->asked, sequences_texts(self->pairs));
	if (server->tokenizes_lists && json_length(self->asked)) {
		queue(self, server->api->tokenize(self->plan.model, self->asked, false));
	} else {
		json_each(self->asked, i, text)
			queue(self, server->api->tokenize(self->plan.model, text, false));
	}
	self->next = take_tokens;
	return jv_invalid();
}

/* Gives each pair the text of its conversation as its context. */
static jv take_templates(struct state *self, jv replies)
{
	jv pairs = jv_array(), pair, messages, reply;

	if (json_has(json_at(replies, 0), "tokens")) {
		json_each(replies, i, reply)
			queue(self, self->shared->server.api->detokenize(
					    self->plan.model, json_get(reply, "tokens")));
		jv_free(pairs);
		return jv_invalid();
	}
	json_each(self->pairs, i, pair) {
		jv made = jv_copy(pair);

		json_each(self->asked, j, messages) {
			if (!json_equal(messages, json_get(pair, "messages")))
				continue;
			json_replace(&made,
				     pair_of_texts(json_span(json_get(json_at(replies, j), "text")),
						   json_span(json_get(pair, "continuation"))));
			json_set(&made, "templated", jv_true());
		}
		json_append(&pairs, made);
	}
	json_replace(&self->pairs, pairs);
	self->next = ask_tokens;
	return jv_invalid();
}

static jv ask_templates(struct state *self, jv replies)
{
	jv pair;

	(void)replies;
	self->asked = jv_array();
	json_each(self->pairs, i, pair) {
		jv messages = json_get(pair, "messages");

		if (!json_given(messages) || json_contains(self->asked, messages))
			continue;
		json_append(&self->asked, jv_copy(messages));
		queue(self, self->shared->server.api->apply_template(self->plan.model, messages));
	}
	self->next = json_length(self->asked) ? take_templates : ask_tokens;
	return jv_invalid();
}

static struct state *start(struct solving *solving)
{
	struct state *self = xalloc(sizeof(*self));
	struct shared *shared = solving->shared;

	*self = (struct state){
		.solving = solving,
		.shared = shared,
		.next = ask_templates,
		.pairs = pairs_of_item(solving->item),
		.plan = { .model = solving->context->model,
			  .server = &shared->server,
			  .partial = jv_array() },
	};
	shared->items++;
	hold_tokens(self, shared->last_tokens);
	solving->makes_turns = true;
	return solving->state = self;
}

/* The first error among the replies; one that tells why is better than a call never made. */
static jv error_among(jv replies)
{
	jv found = jv_invalid(), reply;

	json_each(replies, i, reply) {
		if (json_has(reply, "error") && (!jv_is_valid(found) || reply_is_unsent(found)))
			found = reply;
	}
	return jv_is_valid(found) ? JSON_OBJECT({ "error", jv_copy(json_get(found, "error")) })
				  : found;
}

static bool step(jv *out, struct solving *solving)
{
	struct state *self = solving->state ? solving->state : start(solving);
	jv result = jv_invalid();

	while (!jv_is_valid(result) && !solving->calls.waiting && !solving->calls.count) {
		jv replies = calls_take_all(&solving->calls);

		result = error_among(replies);
		if (!jv_is_valid(result))
			result = self->next(self, replies);
		jv_free(replies);
	}
	if (json_has(result, "error") && self->unsaved)
		save_progress(self);
	if (json_has(result, "error") && json_length(solving->turns))
		json_set(&result, "turns", jv_copy(solving->turns));
	*out = result;
	return jv_is_valid(result);
}

static void release(struct solving *solving)
{
	struct state *self = solving->state;

	self->shared->items--;
	hold_tokens(self, 0);
	token_plan_release(&self->plan);
	jv_free(self->pairs);
	jv_free(self->asked);
	jv_free(self->digest);
	jv_free(self->served_model);
	free(self);
}

static int open_shared(void **out, const struct solver_context *context, jv tasks,
		       struct error *err)
{
	struct shared *shared = xalloc(sizeof(*shared));

	(void)tasks;
	(void)err;
	shared->context = context;
	*out = shared;
	return 0;
}

static int probe(jv *facts, void *opaque, struct error *err)
{
	struct shared *shared = opaque;

	if (!shared->context->needs->likelihoods)
		return 0;
	if (probe_server(&shared->server, shared->context, err) < 0)
		return -1;
	shared->last_tokens = shared->server.context_length;
	if (shared->context->needs->windows || shared->server.truncates)
		json_set(facts, "max_length", jv_number(shared->server.max_length));
	return 0;
}

/*
 * With more items than slots, each would push another's prompt out of the cache. And by default
 * llama.cpp's slots share one context, which it does not tell; --concurrency says that they do not.
 */
static bool has_room(const void *opaque)
{
	const struct shared *shared = opaque;
	const struct token_server *server = &shared->server;

	if (!server->slots || !shared->items)
		return true;
	return shared->items < server->slots &&
	       (json_has(shared->context->evaluation, "concurrency") || !server->context_length ||
		shared->tokens + shared->last_tokens <= server->context_length);
}

const struct solver solver_likelihood = {
	.name = "likelihood",
	.step = step,
	.open = open_shared,
	.probe = probe,
	.has_room = has_room,
	.release = release,
	.close = free,
};
