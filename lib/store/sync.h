#ifndef STORE_SYNC_H
#define STORE_SYNC_H
#include "store/registry.h"

enum sync_side {
	SYNC_NEITHER,
	SYNC_OURS,
	SYNC_THEIRS,
};

/* Starts the name of a clash between attempts at a run. Such a clash has been warned of. */
#define SYNC_RUN_CLASH "run "

struct sync_options {
	bool fetch_only;
	enum sync_side prefer; /* whose change stands in a clash */
};

/*
 * Exchanges branches with each remote, through the git program. Sets *out to a list of the remotes,
 * {org, role, url}, where the role may also be "origin". Each has `received` and `sent`, which list
 * branches; `left_behind`, which describes those that it refused; `clashes`, which names what both
 * sides changed; and `error`, which is null or {message, hint}. One remote's failure does not stop
 * the others, and is no failure here.
 */
int sync_run(jv *out, struct registry *registry, const struct sync_options *options,
	     struct error *err);
#endif
