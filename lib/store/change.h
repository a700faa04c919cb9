#ifndef STORE_CHANGE_H
#define STORE_CHANGE_H
/* One change to the registry, while it is being made. */
#include "store/layout.h"

struct change {
	struct registry *registry;
	enum registry_kind kind;
	struct ref ref;
	struct edits edits;
	const char *verb;    /* starts the commit's subject */
	const char *subject; /* or takes its place */
	const char *reason;
	jv entry; /* for a change that leaves none */
};

/* Sets the change's `ref` and `entry` to what is to be deleted, or else published or hidden. */
int change_set_target(struct change *change, const char *reference, bool deletes,
		      struct error *err);
/* Commits the edits, if there are any, and brings assay/public up to date. Needs the lock. */
int change_commit(struct change *change, struct error *err);
#endif
