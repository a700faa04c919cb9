#ifndef MODEL_DIAGNOSIS_H
#define MODEL_DIAGNOSIS_H
#include "model/transport.h"

/* What the errors of model services mean, by their codes and words. */

struct diagnosis {
	const char *kind;
	enum retry_action action;
	const char *meaning, *hint;
};

/* The error in a response's body; the body itself if it has no member for one. */
borrowed_jv error_in_body(jv body);
/* The error of the upstream host that OpenRouter passes on inside its own; absent if none. */
jv error_from_upstream(jv error);
/* A member of one of the `details` that Gemini lists. */
borrowed_jv error_detail(jv error, const char *key);

/* What the error means and what to do about it, given the response's HTTP status. */
struct diagnosis diagnose(jv error, long status);
/* Whether the error points at the item's messages, so that other items may well pass. */
bool error_is_about_item(jv error);
/* Whether it only says that the model's reply met the token limit. */
bool error_is_cut_reply(jv error);
/* Whether it only says that the model's tool call was invalid. */
bool error_is_bad_tool_call(jv error);
/* Which of the request_default flags it objects to, given the request's token limit. */
unsigned error_refused_defaults(jv error, long status, double max_tokens);
#endif
