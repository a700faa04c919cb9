#include "solve/token_plan.h"

#include "model/reply.h"

/* An echo holds the logits of all its tokens in the server's memory. */
#define ECHO_TOKENS 8192
/* A forced token's list: long enough to hold other options' tokens, and still a small reply. */
#define FIRST_LISTED 256
#define LIST_GROWTH 16
#define MOST_LISTED (1 << 20)

static struct sequence *first_unfinished(const struct token_plan *plan)
{
	for (size_t i = 0; i < plan->sequences.count; i++) {
		if (plan->sequences.all[i].next < plan->sequences.all[i].length)
			return &plan->sequences.all[i];
	}
	return NULL;
}

static struct request ask_echo(struct token_plan *plan)
{
	jv prompts = jv_array(), starts = jv_array();
	int tokens = 0;

	for (size_t i = 0; i < plan->sequences.count; i++) {
		const struct sequence *sequence = &plan->sequences.all[i];

		if (sequence->next == sequence->length)
			continue;
		if (tokens && sequence->length > ECHO_TOKENS - tokens)
			break;
		tokens += sequence->length;
		json_append(&prompts, sequence_ids(sequence, sequence->length));
		json_append(&starts, jv_number(sequence->next));
		json_append(&plan->served, jv_number((double)i));
	}

	struct request request = plan->server->api->echo(plan->model, prompts, starts);

	jv_free(prompts);
	jv_free(starts);
	return request;
}

/* One request serves every sequence that has come to the same place. llama.cpp cannot write part
 * of a character, so such a token is looked for in a list. */
static struct request ask_next_token(struct token_plan *plan, const struct sequence *first)
{
	int token = first->tokens[first->next];
	bool is_partial = json_contains(plan->partial, jv_number(token)), has_others = false;
	struct next_token next = { .prompt = sequence_ids(first, first->next),
				   .wanted = jv_array(),
				   .forced = is_partial ? plan->server->plain_token : token };

	for (size_t i = 0; i < plan->sequences.count; i++) {
		const struct sequence *other = &plan->sequences.all[i];

		if (!sequences_agree(first, other))
			continue;
		has_others = has_others || other->tokens[other->next] != token;
		json_append(&next.wanted, jv_number(other->tokens[other->next]));
		json_append(&plan->served, jv_number((double)i));
	}
	plan->listed = next.count = plan->server->api->echo    ? ECHO_LISTED
				    : plan->least_listed       ? plan->least_listed
				    : is_partial || has_others ? FIRST_LISTED
							       : 1;

	struct request request = plan->server->api->next_token(plan->model, &next);

	jv_free(next.prompt);
	jv_free(next.wanted);
	return request;
}

/* Whether all are single tokens after the same context. */
static bool are_single_tokens(const struct sequences *sequences)
{
	for (size_t i = 0; i < sequences->count; i++) {
		if (sequences->all[i].length - sequences->all[i].start != 1 ||
		    !sequences_agree(&sequences->all[0], &sequences->all[i]))
			return false;
	}
	return sequences->count > 1;
}

bool token_plan_next(struct request *out, struct token_plan *plan)
{
	const struct sequence *first = first_unfinished(plan);

	if (!first)
		return false;
	json_replace(&plan->served, jv_array());
	plan->is_echo = plan->server->api->echo && !(plan->has_labels && plan->server->lists_ids &&
						     are_single_tokens(&plan->sequences));
	/* Those that the list lacks are echoed. */
	plan->has_labels = false;
	*out = plan->is_echo ? ask_echo(plan) : ask_next_token(plan, first);
	return true;
}

jv token_plan_take(struct token_plan *plan, jv reply)
{
	jv values = json_get(reply, "values"), place;

	json_each(plan->served, i, place) {
		struct sequence *sequence = &plan->sequences.all[(size_t)json_number(place)];

		if (json_given(json_at(values, i)))
			sequence_advance(sequence, json_at(values, i),
					 plan->is_echo ? sequence->length - sequence->next : 1);
	}
	plan->least_listed = 0;
	if (plan->server->api->echo || json_given(json_at(values, 0)))
		return jv_invalid();
	/* A list that is shorter than was asked for is the whole vocabulary. */
	if (json_get_count(reply, "listed") < plan->listed || plan->listed >= MOST_LISTED)
		return reply_error(
			"bad_reply",
			"the server gives no finite log-probability for one of the tokens", 0);
	plan->least_listed =
		plan->listed < FIRST_LISTED ? FIRST_LISTED : plan->listed * LIST_GROWTH;
	return jv_invalid();
}

void token_plan_release(struct token_plan *plan)
{
	sequences_release(&plan->sequences);
	jv_free(plan->partial);
	jv_free(plan->served);
}
