#ifndef SANDBOX_SANDBOX_H
#define SANDBOX_SANDBOX_H
#include "base/json.h"
#include "base/loop.h"
#include "sandbox/wire.h"

/*
 * A bubblewrap sandbox that lasts for many commands. Nothing here waits: a request is queued, the
 * loop carries it out, and sandbox_is_busy says when that is done. A request that cannot be made
 * shows in sandbox_failure, like any other fault of the sandbox itself.
 */
struct sandbox;

/* The working directory, which is also the home. */
#define SANDBOX_WORK "/work"
#define SANDBOX_PATH "/usr/local/bin:/usr/bin:/bin:/usr/local/sbin:/usr/sbin:/sbin"
/* How many descriptors to allow for each sandbox. */
#define SANDBOX_DESCRIPTORS 4

struct sandbox_limits {
	uint64_t memory_bytes; /* of address space, for each process */
	uint64_t disk_bytes;   /* for each directory that can be written to */
	uint64_t processes;    /* threads included */
};

struct sandbox_command {
	/* One of these three says what to run. */
	jv arguments;		 /* a list of texts; the first is looked for on SANDBOX_PATH */
	const char *script_file; /* for bash, in the sandbox */
	struct span script;	 /* for bash; it is in no directory, and cannot be changed */

	struct span item; /* what a script finds in the file $ASSAY_ITEM */
	jv variables;	  /* optional: an object of texts, beside PATH, HOME and LANG */
	int input;	  /* a pipe for stdin; 0 for none */
	double timeout;
	size_t keep;	   /* of longer output, the start and the end are kept */
	bool merge_errors; /* stderr goes with stdout */
};

struct sandbox_result {
	enum sandbox_ending ending;
	int exit_code;	    /* 128 and more for a signal */
	struct span output; /* or why it failed */
	struct span errors;
};

/* Whether sandboxes work here, found by running a command in one. The error has the remedy. */
int sandbox_probe(struct error *err);
/* Whether a command of this name would be found in a sandbox. */
bool sandbox_has_program(const char *name);

/* `network` is NULL for a network of its own, or else from sandbox_new_network and not busy. */
struct sandbox *sandbox_new(struct loop *loop, const struct sandbox_limits *limits,
			    const struct sandbox *network);
/* Makes a network with loopback only, for sandboxes to share. It takes no requests, and may be
 * stopped once they have been made. */
struct sandbox *sandbox_new_network(struct loop *loop);

/* Unpacks an archive from sandbox_spec_pack into the working directory. The caller closes it. */
void sandbox_put(struct sandbox *sandbox, int bundle);
/* Runs a command. What it leaves running goes on. */
void sandbox_run(struct sandbox *sandbox, const struct sandbox_command *command);
/* Ends all that commands have left running. The result's exit code says how many there were. */
void sandbox_kill_processes(struct sandbox *sandbox);
/* Reads a regular file of at most `limit` bytes. */
void sandbox_read(struct sandbox *sandbox, const char *path, size_t limit);
/* Ends every process in it. It is busy until they are gone. NULL is allowed. */
void sandbox_stop(struct sandbox *sandbox);

/* These two take NULL as a sandbox that is idle and has not failed. */
bool sandbox_is_busy(const struct sandbox *sandbox);
const char *sandbox_failure(const struct sandbox *sandbox);
/* Of the last request, once the sandbox is neither busy nor failed. Valid until the next. */
const struct sandbox_result *sandbox_result(const struct sandbox *sandbox);
/* Stops the sandbox, waits for its processes to end, and frees it. */
void sandbox_free(struct sandbox *sandbox);
#endif
