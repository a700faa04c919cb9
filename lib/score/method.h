#ifndef SCORE_METHOD_H
#define SCORE_METHOD_H
#include "score/scorer.h"

/* One item under one check. */
struct check_context {
	struct scorer *scorer;
	int revision;		  /* whose rules apply; see spec/revision.h */
	struct item_state *state; /* NULL for an item that has no reply yet */
	jv check;		  /* lent: the keys of the rule that apply */
	jv record;		  /* lent */
	jv targets;		  /* lent: the check's whole target, which may be absent */
	struct span target;	  /* for TARGET_TEXT, one of those that would do */
	/* After `parse` and `extract`. A method that scores only a part of it narrows it. */
	struct span answer;
	/* Whether differences that cannot be seen count. If not, the answer and the target of a
	 * method that `compares_visible` come without them; see text_visible. */
	bool verbatim;

	/* What the method finds. */
	double score;
	bool unparsed;		/* the reply holds nothing of the kind asked for */
	jv details;		/* more members for the check's entry, such as `reason` */
	jv figures;		/* further numbers by name, which the metrics average too */
	const char *error_kind; /* with a failure, if it is not "scoring" */
	struct buf text;	/* room for an answer that is no part of the reply */
};

enum target_use {
	TARGET_TEXT,  /* the best score over the target's texts counts */
	TARGET_VALUE, /* the method reads `targets` itself */
	TARGET_OPTIONAL,
};

/* From `grade`: a judge has been asked, and the item is graded anew once it has answered. */
#define GRADE_WAITING 1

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

/* Borrows template, and sets *out to it filled from the item's row and parameters. Text that is
 * one placeholder gives the value whole, unless `as_text`. */
int check_fill(jv *out, const struct check_context *ctx, jv template, bool as_text,
	       struct error *err);
/* Takes a filter's or a program's result: true, false, a number, or {score, reason}. Borrows it. */
int check_take_result(struct check_context *ctx, jv result, struct error *err);
/*
 * Sets *out, which is lent, to the stored reply to a question: {model, settings, messages, digest}.
 * Returns GRADE_WAITING if there is none yet, or if `usable` rejects one from an earlier scoring.
 * A call that failed is a failure. Consumes question.
 */
int check_ask(jv *out, struct check_context *ctx, jv question,
	      bool (*usable)(jv reply, const void *context), const void *context,
	      struct error *err);
#endif
