#ifndef SOLVE_PROBE_H
#define SOLVE_PROBE_H
#include "model/token_api.h"
#include "solve/solving.h"

/* The most tokens that vLLM lists, unless it was started with --max-logprobs. */
#define ECHO_LISTED 20

/* How likelihoods are to be had from a server: what a probe found, and the user's settings. */
struct token_server {
	const struct token_api *api;
	int context_length; /* 0 if unknown */
	int max_length;	    /* the most tokens that the model reads at once; 0 if unknown */
	int prefix_token;   /* stands for an empty context; -1 if unknown */
	int plain_token;    /* one that can be forced */
	int slots; /* prompt caches that each serve one item at a time; 0 if there are none */
	bool adds_bos, template_adds_bos; /* whether the prefix token starts those texts */
	bool truncates;			  /* a context that is too long loses its start */
	bool tokenizes_lists;
	bool lists_ids; /* the API's `next_token` works */
};

/* Makes a few small calls, and waits for them. Fails if the server cannot meet the needs. */
int probe_server(struct token_server *out, const struct solver_context *context, struct error *err);
#endif
