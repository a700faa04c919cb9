#ifndef SOLVE_TOKEN_PLAN_H
#define SOLVE_TOKEN_PLAN_H
#include "solve/sequences.h"

/*
 * Chooses the requests that score an item's sequences, one at a time, so that each finds the last
 * one's prompt in the server's cache. It does no I/O. Starts zeroed, but for the first three.
 */
struct token_plan {
	const struct model *model;
	const struct token_server *server;
	jv partial; /* the ids of tokens that hold part of a character */
	struct sequences sequences;
	bool has_labels; /* the continuations are probably among the likeliest next tokens */

	/* Of the last request. */
	jv served; /* the places of the sequences that it asks about */
	bool is_echo;
	int listed;	  /* how many tokens it had listed */
	int least_listed; /* how many the next must, after a list that lacked the token */
};

/* Sets *out to the next request, which owns its values. Returns false if all is scored. */
bool token_plan_next(struct request *out, struct token_plan *plan);
/* Takes the reply to that request. Returns absent, or the item's error. */
jv token_plan_take(struct token_plan *plan, jv reply);
void token_plan_release(struct token_plan *plan);
#endif
