#ifndef SCORE_REPLY_FILTER_H
#define SCORE_REPLY_FILTER_H
#include "score/check_context.h"

/* lm-evaluation-harness's filters, which a check lists under `filters`. Each turns a reply's text
 * into another. */

/* One reply on its way through the filters. */
struct filtered {
	jv text;	 /* null once `map` has found no value for it */
	bool fell_back;	 /* a pattern found nothing in it */
	bool is_dropped; /* it is a repeat that `take_first_k` leaves out */
	jv vote;	 /* its text at `majority_vote`; absent without that filter */
};

int reply_filters_check(struct scorer *scorer, jv check, struct error *err);
/* Fails if the item lacks what the check's filters read. */
int reply_filters_check_item(const struct check_context *ctx, struct error *err);
/* Passes the context's answer through the check's filters. The caller releases *out, also after a
 * failure. */
int reply_filters_apply(struct filtered *out, const struct check_context *ctx, struct error *err);
void filtered_release(struct filtered *filtered);

/* Takes the matches of each of `regexes_to_ignore` in `options` out of *text. */
int remove_ignored(jv *text, struct scorer *scorer, jv options, struct error *err);
#endif
