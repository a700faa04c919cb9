#ifndef SANDBOX_BWRAP_H
#define SANDBOX_BWRAP_H
#include <sys/types.h>

#include "base/error.h"

/* How bubblewrap is started: all that a sandbox can see and do is decided here. */

struct bwrap_plan {
	int socket;	     /* for the first process */
	int log;	     /* a file for what bubblewrap says */
	int network;	     /* a network namespace to join, or -1 for a new one */
	bool network_only;   /* it will run nothing, and is there to make such a namespace */
	uint64_t disk_bytes; /* for each directory that can be written to */
};

int bwrap_start(pid_t *out, const struct bwrap_plan *plan, struct error *err);
/* Gives the error the remedy for what bubblewrap said. Always -1. */
int bwrap_advise(struct error *err);
#endif
