#include "solve/agent.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "model/call_limits.h"
#include "model/reply.h"
#include "sandbox/secrets.h"
#include "solve/agent_episode.h"
#include "spec/container_files.h"
#include "spec/folder.h"
#include "spec/task.h"
#include "spec/template.h"

#define DEFAULT_CONCURRENCY 8
#define DEFAULT_MAX_STEPS 50
#define DEFAULT_TIME_LIMIT 1800
#define NOT_FOUND_STATUS 127
/* A script that runs out of time fails its item, so scripts must not crowd each other out. */
#define CHECKS_PER_CPU 4
/* With those of a call, or of the user's program. */
#define EPISODE_DESCRIPTORS (ENVIRONMENT_DESCRIPTORS + EXEC_SERVER_DESCRIPTORS + 4)

struct agent {
	struct agent_keeper keeper;
	const struct model *model;
	struct client *client;
	jv evaluation, secrets, warned;
	/* The task of the item started last, which the next is likely to share. */
	struct sandbox_spec *spec;
	jv sandbox_spec_pin;
	struct episode **episodes;
	size_t count, size;
	int64_t started;
	long free_checks;
	/* As the caller's, this clock stands still while the process is blocked or suspended. */
	double now, last_reading, stop_at;
	bool stopping;
	jv refused; /* [item, reply] of those that ended before they began */
};

bool agent_wants(jv item)
{
	return json_is_text(json_get(item, "solver")) &&
	       digest_is_valid(json_get_text(json_get(item, "task"), "digest", NULL));
}

size_t agent_pending(const struct agent *self)
{
	return self->count + (size_t)json_length(self->refused);
}

bool agent_has_room(const struct agent *self)
{
	return !self->stopping && agent_pending(self) < self->size;
}

/* Consumes message. */
static void warn_once(struct agent *self, const char *task, jv message)
{
	jv text = jv_string_fmt("the task '%s': %s", task, json_text(message));

	if (!json_given(json_get_by(self->warned, text)))
		warning("%s", json_text(text));
	self->warned = jv_object_set(self->warned, text, jv_true());
	jv_free(message);
}

static const char *task_name(const struct sandbox_spec *spec)
{
	return json_get_text(spec->task, "name", "");
}

/* Leaves self->kit NULL if the task needs no sandbox. */
static int load_spec(struct agent *self, jv pin, const char *folder, struct error *err)
{
	jv task;

	sandbox_spec_free(self->spec);
	self->spec = NULL;
	if (task_load_as_of(&task, folder, folder, revision_of(pin), false, err) < 0)
		return -1;

	int result =
		task_needs_sandbox(task) ? sandbox_spec_new(&self->spec, task, folder, err) : 0;

	json_replace(&self->sandbox_spec_pin, jv_copy(pin));
	jv_free(task);
	return result;
}

static int find_spec(struct agent *self, jv pin, struct error *err)
{
	char *folder;

	if (self->spec && json_equal(pin, self->sandbox_spec_pin))
		return 0;
	if (folder_cached(&folder, json_get_text(pin, "digest", ""), err) < 0)
		return -1;

	int result = load_spec(self, pin, folder, err);

	free(folder);
	if (result == 0 && !self->spec)
		return error_set(err, "the record has a 'solver', but its task needs no sandbox");
	return result;
}

static double time_limit(const struct agent *self, jv task)
{
	double advised = sandbox_spec_number(task, "max_agent_timeout_sec", 0);

	return sandbox_spec_number(self->evaluation, "task_timeout_sec",
				   advised > 0 ? advised : DEFAULT_TIME_LIMIT);
}

void agent_start(struct agent *self, jv item, jv earlier)
{
	struct error err = ERROR_INIT;

	if (find_spec(self, json_get(item, "task"), &err) < 0) {
		json_append(&self->refused, JV_ARRAY(item, reply_error("sandbox", err.message, 0)));
		return;
	}

	struct episode *episode = xalloc(sizeof(*episode));
	jv task = self->spec->task;
	bool has_shell = strcmp(task_solver(task), "agent") == 0;

	*episode = (struct episode){
		.model = self->model,
		.client = self->client,
		.spec = self->spec,
		.environment =
			environment_new(client_loop(self->client), self->spec, item, self->secrets),
		.number = self->started++,
		.has_shell = has_shell,
		.max_steps = (int64_t)sandbox_spec_number(
			self->evaluation, "max_steps",
			sandbox_spec_number(task, "max_steps", DEFAULT_MAX_STEPS)),
		.time_limit = has_shell ? time_limit(self, task) : INFINITY,
		.item = item,
		.secrets = self->secrets,
		.messages = jv_array(),
		.transcript = jv_array(),
		.spent = jv_object(),
		.call = jv_invalid(),
	};
	episode_recall(episode, earlier);
	self->episodes[self->count++] = episode;
}

/* The one pass that render leaves out for a task with provision. */
static void begin_work(struct agent *self, struct episode *episode)
{
	jv variables =
		task_variables(json_get(episode->item, "row"),
			       json_get(environment_shown(episode->environment), "provision"));
	bool fill = json_given(json_get(episode->spec->task, "provision"));
	jv unfilled = jv_object(), message, name, why;

	json_each(json_get(episode->item, "messages"), i, message) {
		jv sent = jv_copy(message), content = json_get(message, "content");

		if (fill && json_is_text(content))
			json_set(&sent, "content",
				 template_fill(json_span(content), variables, &unfilled));
		episode_note(episode, jv_copy(sent));
		json_append(&episode->messages, sent);
	}
	episode->stage = EPISODE_WORKING;
	json_each_member(unfilled, name, why) {
		jv text = jv_string_fmt("{{%s}} cannot be filled: neither the row nor provision "
					"gives it as text or an integer",
					json_text(name));

		if (json_is_true(json_get(episode->item, "strict")))
			episode_fail(episode, "provision", json_text(text), false);
		warn_once(self, task_name(episode->spec), text);
	}
	jv_free(unfilled);
	jv_free(variables);
}

static bool has_transcript(const struct episode *episode)
{
	return episode->has_shell || json_given(json_get(episode->spec->task, "provision"));
}

static jv work_done(const struct episode *episode)
{
	jv reply = json_is_object(episode->reply) ? jv_copy(episode->reply) : jv_object();

	if (has_transcript(episode))
		json_set(&reply, "transcript", jv_copy(episode->transcript));
	if (episode->has_shell)
		json_set(&reply, "steps", json_from_count(episode->steps));
	return reply;
}

static bool takes_check(const struct episode *episode)
{
	return episode->spec->parts & OUTCOME_SCRIPT;
}

static void verify(struct agent *self, struct episode *episode)
{
	if (takes_check(episode) && self->free_checks <= 0)
		return;

	jv reply = work_done(episode);

	self->free_checks -= takes_check(episode);
	episode->stage = EPISODE_VERIFYING;
	environment_verify(episode->environment, reply);
	jv_free(reply);
}

static void time_out(struct episode *episode)
{
	char *message =
		xformat("the agent did not finish within the timeout of %g s", episode->time_limit);

	episode_fail(episode, "timeout", message, false);
	free(message);
}

/* What is stored of an item: all that it has come to, or else `error`, which this consumes. */
static jv account(const struct episode *episode, jv error)
{
	jv reply = work_done(episode);

	if (json_given(error) && !json_given(json_get(reply, "error")))
		reply = jv_object_merge(reply, reply_error(json_get_text(error, "kind", ""),
							   json_get_text(error, "message", ""), 0));
	jv_free(error);
	json_set(&reply, "sandbox", jv_copy(environment_shown(episode->environment)));
	reply = jv_object_merge(secrets_redact(reply, episode->secrets), jv_copy(episode->spent));
	if (!json_equal(json_get(episode->paid, "usage"), json_get(episode->spent, "usage")))
		json_set(&reply, "all_attempts", jv_copy(episode->paid));
	json_set(&reply, "turns", episode_turns_after(episode, json_get(reply, "error")));
	return reply;
}

/* Stores the item as a kill would leave it. */
static void keep(const struct agent *self, const struct episode *episode)
{
	jv error = jv_copy(environment_error(episode->environment));

	if (!jv_is_valid(error) && !environment_is_tidying(episode->environment))
		error = JV_OBJECT(jv_string("kind"), jv_string("cancelled"), jv_string("message"),
				  jv_string("the item was still under way when this was stored"));
	if (self->keeper.keep)
		self->keeper.keep(self->keeper.context, episode->item, account(episode, error));
	else
		jv_free(error);
}

void agent_answer(struct agent *self, jv ticket, jv reply)
{
	int64_t number = json_get_count(ticket, "episode");
	bool paid = !json_given(json_get(reply, "error"));

	for (size_t i = 0; i < self->count; i++) {
		if (self->episodes[i]->number != number)
			continue;
		episode_hear(self->episodes[i], jv_copy(reply));
		if (paid)
			keep(self, self->episodes[i]);
	}
	jv_free(ticket);
	jv_free(reply);
}

/* Returns whether the episode has ended. */
static bool advance(struct agent *self, struct episode *episode)
{
	if (self->now >= self->stop_at || (self->stopping && episode->stage == EPISODE_PREPARING))
		episode_fail(episode, "cancelled", "the run was stopped before the item ended",
			     self->now >= self->stop_at);
	if (episode->stage == EPISODE_WORKING && episode->time_used >= episode->time_limit)
		time_out(episode);

	bool ready = environment_advance(episode->environment) == ENVIRONMENT_READY;

	if (jv_is_valid(environment_error(episode->environment)))
		episode_fail(episode, "", "", false);
	if (episode->stage == EPISODE_PREPARING && ready)
		begin_work(self, episode);
	if (episode->stage == EPISODE_WORKING && episode->has_shell && self->model->program)
		episode_drive_program(episode, ready);
	else if (episode->stage == EPISODE_WORKING)
		episode_drive_model(episode, ready);
	if (episode->stage == EPISODE_ANSWERED && ready)
		verify(self, episode);

	bool ended = environment_advance(episode->environment) == ENVIRONMENT_ENDED;

	if (environment_is_tidying(episode->environment) && !episode->verdict_kept) {
		keep(self, episode);
		episode->verdict_kept = true;
	}
	/* A call in flight will be paid for, so its usage is waited for. */
	return ended && !episode->asking;
}

static jv conclude(struct agent *self, const struct episode *episode)
{
	jv shown = environment_shown(episode->environment), teardown = json_get(shown, "teardown");

	if (json_get_count(json_get(shown, "script"), "exit_code") == NOT_FOUND_STATUS)
		warn_once(self, task_name(episode->spec),
			  jv_string("the verification script did not find a command, and its item "
				    "fails; if the task needs that program, install it under /usr "
				    "and list it in 'sandbox.requires'"));
	if (json_given(teardown) && json_get_count(teardown, "exit_code") != 0)
		warn_once(
			self, task_name(episode->spec),
			jv_string("teardown failed, which changes no score; see 'sandbox.teardown' "
				  "in the predictions"));
	return account(episode, jv_copy(environment_error(episode->environment)));
}

static void free_episode(struct episode *episode)
{
	episode_end_program(episode);
	environment_free(episode->environment);
	jv_free(episode->item);
	jv_free(episode->messages);
	jv_free(episode->transcript);
	jv_free(episode->reply);
	jv_free(episode->spent);
	jv_free(episode->paid);
	jv_free(episode->turns);
	jv_free(episode->call);
	jv_free(episode->calls);
	free(episode);
}

static void read_clock(struct agent *self)
{
	double reading = clock_seconds(), passed = fmin(reading - self->last_reading, 1);

	self->last_reading = reading;
	self->now += passed;
	for (size_t i = 0; i < self->count; i++)
		self->episodes[i]->time_used +=
			self->episodes[i]->stage == EPISODE_WORKING ? passed : 0;
}

bool agent_take(jv *item, jv *reply, struct agent *self)
{
	int refused = json_length(self->refused);

	if (refused) {
		*item = jv_copy(json_at(json_at(self->refused, 0), 0));
		*reply = jv_copy(json_at(json_at(self->refused, 0), 1));
		self->refused = jv_array_slice(self->refused, 1, refused);
		return true;
	}
	read_clock(self);
	for (size_t i = 0; i < self->count; i++) {
		struct episode *episode = self->episodes[i];

		if (!advance(self, episode))
			continue;
		*item = jv_copy(episode->item);
		*reply = conclude(self, episode);
		self->free_checks += episode->stage == EPISODE_VERIFYING && takes_check(episode);
		free_episode(episode);
		for (self->count--; i < self->count; i++)
			self->episodes[i] = self->episodes[i + 1];
		return true;
	}
	return false;
}

void agent_keep_with(struct agent *self, struct agent_keeper keeper)
{
	self->keeper = keeper;
}

void agent_stop(struct agent *self, double seconds)
{
	self->stopping = true;
	self->stop_at = fmin(self->stop_at, self->now + seconds);
}

void agent_free(struct agent *self)
{
	if (!self)
		return;
	while (self->count)
		free_episode(self->episodes[--self->count]);
	free((void *)self->episodes);
	sandbox_spec_free(self->spec);
	jv_free(self->sandbox_spec_pin);
	jv_free(self->evaluation);
	jv_free(self->secrets);
	jv_free(self->warned);
	jv_free(self->refused);
	free(self);
}

/* A task that is not in the cache is no concern here: plain items need nothing of theirs. */
static int check_task(bool *needed, struct agent *self, jv pin, struct error *err)
{
	struct error ignored = ERROR_INIT;
	char *folder;

	if (folder_cached(&folder, json_get_text(pin, "digest", ""), &ignored) < 0)
		return 0;

	int result = load_spec(self, pin, folder, err);

	free(folder);
	if (result < 0 || !self->spec || self->spec->unsupported)
		return result;

	jv doubts = task_sandbox_doubts(self->spec->task), doubt;
	jv unused = container_files_warning(self->spec->folder);

	if (jv_is_valid(unused))
		json_append(&doubts, unused);
	json_each(doubts, i, doubt)
		warn_once(self, task_name(self->spec), jv_copy(doubt));
	jv_free(doubts);
	*needed = true;
	return 0;
}

static int prepare(struct agent *self, jv tasks, struct error *err)
{
	bool needed = false;
	jv task;

	if (secrets_read(&self->secrets, json_get(self->evaluation, "secrets"), err) < 0)
		return -1;
	json_each(tasks, i, task) {
		if (check_task(&needed, self, task, err) < 0)
			return -1;
	}
	if (!needed)
		return 0;
	return loop_allow(self->size * EPISODE_DESCRIPTORS + SPARE_DESCRIPTORS, err) < 0
		       ? -1
		       : sandbox_probe(err);
}

int agent_new(struct agent **out, const struct model *model, struct client *client, jv evaluation,
	      jv tasks, struct error *err)
{
	struct agent *self = xalloc(sizeof(*self));
	double size =
		sandbox_spec_number(evaluation, "concurrency",
				    call_limits_fit(DEFAULT_CONCURRENCY, EPISODE_DESCRIPTORS));

	*self = (struct agent){
		.model = model,
		.client = client,
		.evaluation = jv_copy(evaluation),
		.warned = jv_object(),
		.size = (size_t)fmin(fmax(size, 1), MAX_IN_FLIGHT),
		.free_checks = CHECKS_PER_CPU * sysconf(_SC_NPROCESSORS_ONLN),
		.last_reading = clock_seconds(),
		.stop_at = INFINITY,
		.refused = jv_array(),
	};
	self->episodes = xalloc(self->size * sizeof(struct episode *));
	if (prepare(self, tasks, err) < 0) {
		agent_free(self);
		return -1;
	}
	*out = self;
	return 0;
}
