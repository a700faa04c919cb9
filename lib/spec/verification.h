#ifndef SPEC_VERIFICATION_H
#define SPEC_VERIFICATION_H
#include "spec/schema.h"

/* The keys of a task's `verification` block, and of each of its `checks`. */
extern struct field verification_fields[];
/* Adds a scoring method's own keys to those, as the program starts. */
void verification_add_fields(const struct field *fields);
/* The keys of a rule's `judge`. */
extern const struct field judge_fields[];

/* Reads a mapping that comes from a record, and so has no lines to name.
 * Unknown keys are dropped or, if `strict`, refused. */
int verification_read(jv *out, jv mapping, const struct field *fields, bool strict,
		      struct error *err);
#endif
