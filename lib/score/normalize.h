#ifndef SCORE_NORMALIZE_H
#define SCORE_NORMALIZE_H
#include "score/method.h"

/* The options of the methods that compare text. */
extern const struct field normalize_options[];
/* The members of struct method that those methods share. */
#define TEXT_METHOD .compares_visible = true, .in_task_init = true, .options = normalize_options

/* Appends a changed form of the text to an empty buffer. */
typedef void rewriter(struct buf *out, struct span text);
/* Rewriters to lower case, and to words with single spaces between them. */
void normalize_lower(struct buf *out, struct span text);
void normalize_spaces(struct buf *out, struct span text);

/* A value of the key `normalize`. */
struct normal_form {
	const char *name;
	rewriter *steps[8]; /* applied in order, up to the first NULL */
};

/* The value of the key `parse`. */
struct reply_format {
	const char *name;
	/* The answer in a reply. It may lie in `room`, which starts empty. */
	struct span (*answer)(struct buf *room, struct span reply);
};

void normal_form_register(const struct normal_form *form);
void reply_format_register(const struct reply_format *format);

/* Fails if the check's `parse` or `normalize` has an unknown value. */
int normalize_check(jv check, struct error *err);
/* The answer that the check's `parse` finds in the reply, or else the whole reply. */
struct span normalize_parse(struct buf *room, jv check, struct span reply);
/* Whether the check asks that differences which cannot be seen count. */
bool normalize_is_verbatim(jv check);

/* An answer and a target as the check's options have them compared. */
struct normal_pair {
	struct span answer, target;
	struct buf answer_room, target_room;
	bool emptied; /* the options left nothing of either, so both are in a milder form */
};

/* Normalizes the context's answer and target, and trims its answer. The caller releases *out. */
void normalize_pair(struct normal_pair *out, struct check_context *ctx);
/* Normalizes and trims the answer, and leaves out->target empty. */
void normalize_answer(struct normal_pair *out, struct check_context *ctx);
void normal_pair_release(struct normal_pair *pair);

/* Takes the first run of characters that are not white space off *text; empty at its end. */
struct span next_word(struct span *text);
#endif
