#ifndef STAGE_LOOKUP_H
#define STAGE_LOOKUP_H
#include "store/registry.h"

/* Turns task references into pinned tasks, whose folders are in the cache. Starts zeroed. */
struct lookup {
	struct registry_options options;
	const char *run_directory; /* optional: a run whose pins are to be used again */
	jv run_meta;		   /* of that run, if there is one */
	int revision;		   /* that tasks are read by: that run's, or else today's */
	borrowed_jv overrides;	   /* optional: for task_override */
	struct registry *registry;
	jv found; /* by reference */
	jv labels;
	jv shared_names; /* the set of the names that several tasks share */
};

/* Call this first. */
int lookup_start(struct lookup *lookup, struct error *err);
/* Sets *out to the caller's registry, which the lookup owns, and opens when it is first needed. */
int lookup_registry(struct registry **out, struct lookup *lookup, struct error *err);
/* Sets *out to {pin, task, folder}: a record's `task`, the keys of its task.yaml, and the path that
 * it was read from, if the user named one. It is valid until the next call. Paths are relative to
 * `directory`. `version`, if not NULL, is the one that a bare reference is to mean. */
int lookup_task(borrowed_jv *out, struct lookup *lookup, const char *reference, const char *version,
		const char *directory, struct error *err);
void lookup_release(struct lookup *lookup);
#endif
