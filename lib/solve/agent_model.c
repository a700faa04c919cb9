/* A model as the agent: it is asked, its commands are run, and it is asked again. */
#include <math.h>
#include <string.h>

#include "model/usage.h"
#include "solve/agent_episode.h"

static jv describe_shell(const struct sandbox_spec *spec)
{
	return jv_string_fmt(
		"Runs a command with bash on a Linux machine that has no internet access, and "
		"returns its output. Each call starts a new shell in " SANDBOX_WORK
		"; files and background processes stay. A command is killed after %g seconds.",
		spec->command_timeout);
}

static void ask(struct episode *episode)
{
	jv ticket = jv_object();

	json_set(&ticket, "episode", json_from_count(episode->number));
	json_set(&ticket, "label",
		 jv_string_fmt("item %lld, step %lld",
			       (long long)json_get_count(episode->item, "index"),
			       (long long)episode->steps));
	json_set(&ticket, "messages", jv_copy(episode->messages));
	json_set(&ticket, "repeat", jv_copy(json_get(episode->item, "repeat")));
	if (episode->has_shell) {
		json_set(&ticket, "shell", describe_shell(episode->spec));
		json_set(&ticket, "within",
			 jv_number(fmax(episode->time_limit - episode->time_used, 0)));
	}
	episode->asking = episode->unanswered = true;
	episode->asked_at = episode->time_used;
	client_start(episode->client, ticket);
}

static void note_turn(struct episode *episode, jv reply)
{
	jv entry = JV_OBJECT(jv_string("role"), jv_string("assistant"), jv_string("content"),
			     json_or_null(json_get(reply, "output")));

	if (json_given(json_get(reply, "thoughts")))
		json_set(&entry, "thoughts", jv_copy(json_get(reply, "thoughts")));
	if (episode->has_shell && json_length(json_get(reply, "tool_calls")))
		json_set(&entry, "tool_calls", jv_copy(json_get(reply, "tool_calls")));
	episode_note(episode, entry);
}

/* Consumes reply. */
static void take_turn(struct episode *episode, jv reply)
{
	usage_add(&episode->spent, reply);
	if (episode->stage != EPISODE_WORKING) {
		jv_free(reply);
		return;
	}
	if (!json_given(json_get(reply, "error")))
		note_turn(episode, reply);
	/* Without a shell nothing is run, and any calls stay in the reply. */
	if (!episode->has_shell) {
		episode_answer(episode, reply);
		return;
	}
	json_replace(&episode->calls, jv_copy(json_get(reply, "tool_calls")));
	if (json_length(episode->calls))
		json_append(&episode->messages, jv_copy(json_get(reply, "turn")));
	json_set(&reply, "tool_calls", jv_invalid());
	json_set(&reply, "turn", jv_invalid());
	if (json_length(episode->calls))
		json_replace(&episode->reply, reply);
	else
		episode_answer(episode, reply);
}

void episode_hear(struct episode *episode, jv reply)
{
	episode->asking = false;
	episode->unanswered = json_given(json_get(reply, "error"));
	usage_add(&episode->paid, reply);
	if (!episode->unanswered)
		episode_keep_turn(episode, reply);
	take_turn(episode, reply);
}

static void refuse(struct episode *episode, jv call, const char *why)
{
	jv message = jv_object();

	json_set(&message, "role", jv_string("tool"));
	json_set(&message, "tool_call_id", jv_copy(json_get(call, "id")));
	json_set(&message, "content", jv_string(why));
	json_set(&message, "is_error", jv_true());
	episode_note(episode, jv_copy(message));
	json_append(&episode->messages, message);
}

/* Consumes call. Returns whether a command is now running. */
static bool start_call(struct episode *episode, jv call)
{
	jv text = json_get(call, "command");

	if (!json_is_text(text) || strlen(json_text(text)) != json_span(text).len) {
		refuse(episode, call, json_get_text(call, "error", "A command cannot hold a NUL."));
		jv_free(call);
		return false;
	}

	struct sandbox_command command = {
		.arguments = JV_ARRAY(jv_string("bash"), jv_string("-c"), jv_string("--"),
				      jv_copy(text)),
		.keep = episode->spec->output_bytes,
		.merge_errors = true,
	};

	episode_run(episode, call, &command);
	jv_free(command.arguments);
	return true;
}

/* Returns whether a command is now running. */
static bool start_next_call(struct episode *episode)
{
	while (json_length(episode->calls)) {
		jv call = jv_copy(json_at(episode->calls, 0));
		int count = json_length(episode->calls);

		episode->calls = jv_array_slice(episode->calls, 1, count);
		if (start_call(episode, call))
			return true;
	}
	return false;
}

static void step(struct episode *episode)
{
	episode->steps++;

	jv kept = episode_kept_turn(episode);

	if (jv_is_valid(kept))
		take_turn(episode, kept);
	else
		ask(episode);
}

void episode_drive_model(struct episode *episode, bool ready)
{
	if (!ready)
		return;
	if (jv_is_valid(episode->call))
		json_append(&episode->messages, episode_collect(episode));
	while (episode->stage == EPISODE_WORKING && !episode->asking && !start_next_call(episode)) {
		if (episode->steps < episode->max_steps)
			step(episode);
		else
			episode_answer(episode,
				       jv_object_set(jv_copy(episode->reply), jv_string("finish"),
						     jv_string("max_steps")));
	}
}
