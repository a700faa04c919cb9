/*
 * The model's replies, kept so that an item that starts again need not pay for them twice. A
 * sandbox cannot be stored, so its commands are run again; and a reply is used again only where the
 * conversation up to it is the same, byte for byte. It is then as good as a new one.
 */
#include <math.h>
#include <string.h>

#include "base/digest.h"
#include "model/message.h"
#include "model/protocol.h"
#include "model/usage.h"
#include "sandbox/secrets.h"
#include "solve/agent_episode.h"

void episode_recall(struct episode *episode, jv earlier)
{
	jv turns = json_get(earlier, "turns");

	episode->turns = json_is_list(turns) ? jv_copy(turns) : jv_array();
	episode->paid = jv_object();
	if (json_given(earlier))
		usage_add(&episode->paid, usage_paid(earlier));
}

static bool is_usable(const struct episode *episode, jv reply)
{
	jv calls = json_get(reply, "tool_calls");

	return json_is_text(json_get(reply, "output")) &&
	       (!json_given(calls) || !episode->has_shell ||
		(json_is_list(calls) && json_is_object(json_get(reply, "turn"))));
}

jv episode_kept_turn(struct episode *episode)
{
	jv turn = json_at(episode->turns, (int)episode->steps - 1), reply = json_get(turn, "reply");

	if (!is_usable(episode, reply) ||
	    !member_is(turn, "asked", digest_of_json(episode->messages).hex))
		return jv_invalid();
	episode->time_used += fmax(json_number(json_get(turn, "seconds")), 0);
	return jv_copy(reply);
}

void episode_keep_turn(struct episode *episode, jv reply)
{
	episode->turns = jv_array_slice(episode->turns, 0, (int)episode->steps - 1);
	/* Blanked out, a reply would be another; and a digest would let a secret be guessed. */
	if (json_length(episode->turns) < episode->steps - 1 ||
	    secrets_held_in(episode->messages, episode->secrets) ||
	    secrets_held_in(reply, episode->secrets))
		return;

	jv turn = jv_object();

	json_set(&turn, "asked", jv_string(digest_of_json(episode->messages).hex));
	json_set(&turn, "seconds",
		 jv_number(round((episode->time_used - episode->asked_at) * 1000) / 1000));
	json_set(&turn, "reply", jv_copy(reply));
	json_append(&episode->turns, turn);
}

/* Whether the same conversation would come to the same end. */
static bool is_dead_end(const struct episode *episode, const char *kind)
{
	static const char *const refusals[] = { "too_long", "blocked", "request", "too_large",
						NULL };
	/* Then the time went on waiting for the server, and not on the work. */
	bool hung = episode->unanswered && episode->asked_at < episode->time_limit / 2;

	return strcmp(kind, "timeout") == 0 ? !hung : text_among(kind, refusals);
}

jv episode_turns_after(const struct episode *episode, jv error)
{
	if (!json_given(error) || !json_length(episode->turns) ||
	    is_dead_end(episode, json_get_text(error, "kind", "")))
		return jv_invalid();
	return jv_copy(episode->turns);
}
