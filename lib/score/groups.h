#ifndef SCORE_GROUPS_H
#define SCORE_GROUPS_H
#include "score/numbering.h"

/* The groups that an item's `group_by` puts it in. */

/* A field of the record's row, or of the record if it has none. */
borrowed_jv record_row_field(jv record, jv field);
/* A verdict's `groups`: the value of each `group_by` field. Absent if there is none. */
jv group_values(jv record);
/* The groups that those values stand for, as {FIELD: {NAME: true}}; absent if they are. */
jv groups_named(jv values);
/* Adds the item's groups to those of its run. Fails once they are too many. */
int groups_admit(struct numbering *seen, jv item, struct error *err);
#endif
