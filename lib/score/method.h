#ifndef SCORE_METHOD_H
#define SCORE_METHOD_H
#include "score/check_context.h"

enum target_use {
	TARGET_TEXT,  /* the best score over the target's texts counts */
	TARGET_VALUE, /* the method reads `targets` itself */
	TARGET_OPTIONAL,
};

/* A way to score. A new one is a file that defines one of these, and a row in method.c. */
struct method {
	const char *name;
	enum target_use target;
	bool judged;	       /* it may ask a judge */
	bool compares_visible; /* see `verbatim` */
	const struct method
		*v1; /* what takes its place in revision 1; NULL if it has not changed */
	const char *const *keys; /* the options that it alone takes; NULL-terminated, or NULL */
	/* Optional. These refuse, before any call, a check or an item that could never be scored.
	 */
	int (*check_rule)(struct scorer *scorer, jv check, struct error *err);
	int (*check_item)(struct check_context *ctx, struct error *err);
	/* Sets the score. A failure is the item's error, never a wrong answer. */
	int (*grade)(struct check_context *ctx, struct error *err);
};

extern const struct method method_choice, method_exact, method_exec, method_f1, method_includes,
	method_jq, method_json, method_judge, method_number, method_point, method_regex;
extern const struct method method_choice_v1, method_number_v1;

int method_find(const struct method **out, const char *name, struct error *err);
/* Whether the key is one that only some methods take. */
bool method_key_is_particular(const char *key);
#endif
