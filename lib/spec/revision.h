#ifndef SPEC_REVISION_H
#define SPEC_REVISION_H
#include "base/json.h"

/*
 * The revision of assay's rules: how a task is read, how its prompts are rendered, how replies are
 * scored and how the scores are totalled. A run records the revision that made it and is held to
 * that one, so a correction never makes an honest old run fail to verify.
 *
 * Code that would change a stored prompt, verdict or total keeps the old behaviour for earlier
 * revisions, and a new key of a task names the revision that brought it (`since` in struct field).
 * assay-revisions(7) lists what each revision changed.
 */
enum revision {
	REVISION_1 = 1,
	REVISION_2 = 2,
	REVISION_CURRENT = REVISION_2,
};

/* The `revision` member of run_meta.json, a task's pin or a loaded task. Absent means the first. */
int revision_of(jv holder);
/* Records a revision in *holder. The first is recorded by leaving the member out. */
void revision_set(jv *holder, int revision);
#endif
