#ifndef JOB_CARRY_H
#define JOB_CARRY_H
#include "stage/evaluation_args.h"
#include "stage/item_set.h"
#include "store/repo.h"

/* A stored run's items rendered anew, and what each of them carries over from that run. */
struct carry {
	struct item_set item_set;
	int64_t kept, changed,
		dropped;  /* new items with and without a reply; old ones that are gone */
	jv first_changed; /* the first item without a match */
	bool same_items;  /* no reply's digest has to change; known after carry_save */

	/* By new index. Each is an old index, or -1. */
	struct match {
		int32_t reply; /* the item whose reply answers this one too */
		int32_t row;   /* that item, or else the one of the same row */
	} * matches;
	size_t capacity;
	struct spool *replies, *judgements, *verdicts; /* by old index */
};

/* Reads all that is needed of the run, so that its directory may then be used again. The arguments
 * are as for rerender_open. The caller releases *carry, which starts zeroed, also after a failure.
 */
int carry_read(struct carry *carry, struct repo *repo, jv run, const struct evaluation_args *args,
	       jv evaluation, struct error *err);
/* Stores the replies and judgements that carry over, in the directory of the batch's run. */
int carry_save(struct carry *carry, const char *directory, struct error *err);
/* Sets *out to the verdicts of the new run that differ from the old. Borrows run. */
int carry_flipped(jv *out, const struct carry *carry, jv run, struct error *err);
void carry_release(struct carry *carry);
#endif
