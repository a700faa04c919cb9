#ifndef SCORE_NORMALIZE_H
#define SCORE_NORMALIZE_H
#include "score/method.h"

/* The options of the methods that compare text; NULL-terminated. */
extern const char *const normalize_keys[];

/* Borrows check. */
int normalize_check(jv check, struct error *err);
/* Whether the check asks that differences which cannot be seen count. Borrows it. */
bool normalize_is_verbatim(jv check);

/* An answer and a target as the check's options have them compared. */
struct normal_pair {
	struct span answer, target;
	struct buf answer_room, target_room;
	bool emptied; /* the options left nothing of either, so both are in a milder form */
};

/* Also trims the grading's answer. The caller releases *out. */
void normalize_pair(struct normal_pair *out, struct check_context *ctx);
/* The same, for the answer alone. */
void normalize_answer(struct normal_pair *out, struct check_context *ctx);
void normal_pair_release(struct normal_pair *pair);

/* Takes the first run of characters that are not white space off *text; empty at its end. */
struct span next_word(struct span *text);
#endif
