#ifndef MODEL_TOKEN_API_H
#define MODEL_TOKEN_API_H
#include "model/model.h"
#include "model/request.h"

/* What a request for the token after a prompt asks. It borrows its values. */
struct next_token {
	jv prompt;  /* token ids */
	jv wanted;  /* the ids whose log-probabilities are to be read */
	int count;  /* how many of the likeliest tokens the server is to list */
	int forced; /* the token that it is to write, and give the value of, if it can force one */
};

/*
 * A server's calls for likelihoods, which a provider names in `likelihoods`. A new one is a file
 * that defines one of these, and a row in token_api.c. Each function makes a request that owns its
 * values, and says what the reply holds. A reply for which the model ran has `usage` and
 * `served_model` too.
 */
struct token_api {
	const char *name;
	/* GET requests, ending with NULL. Each reply has those of {context_length, slots,
	 * bos_token, eos_token} that it knows, and the server may have none of them. */
	const struct endpoint *const *descriptions;
	/*
	 * {tokens: [ids for each text], partial: [ids that hold part of a character],
	 * context_length}, the last two optional. `texts` is a text, or a list if the server takes
	 * one. If `special`, the tokenizer adds what it usually does, such as a BOS token.
	 */
	struct request (*tokenize)(const struct model *model, jv texts, bool special);
	/* The messages in the chat template: {text}, or {tokens: [ids]} for `detokenize`. */
	struct request (*apply_template)(const struct model *model, jv messages);
	struct request (*detokenize)(const struct model *model, jv ids); /* {text}; optional */
	/* The template's text lacks the BOS token that the tokenizer would add. */
	bool template_drops_bos;
	/* {values: [{logprob, greedy}]}: for each prompt, of its tokens from the place in `starts`.
	 * NULL if the server has no such call, and then `next_token` can force a token. */
	struct request (*echo)(const struct model *model, jv prompts, jv starts);
	/* {values: [{logprob, greedy}, or null if it was not listed], listed}, in the order of
	 * `wanted`. */
	struct request (*next_token)(const struct model *model, const struct next_token *next);
};

extern const struct token_api token_api_echo, token_api_llama;

/* Fails, saying what to use, if the model's provider gives no likelihoods. */
int token_api_find(const struct token_api **out, const struct model *model, struct error *err);

/* For the files that define one. */

/* A request with that body, and the other fields of `extra_body`, which may be absent. */
struct request token_request(const struct endpoint *endpoint, owned_jv body, jv extra_body);
/* Whether the value is a list of token ids. */
bool token_ids_are_valid(jv ids);
/* {logprob, greedy}; absent unless `logprob` is a log-probability. */
jv token_value(double logprob, bool greedy);
#endif
