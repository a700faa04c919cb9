#ifndef SANDBOX_SANDBOX_INIT_H
#define SANDBOX_SANDBOX_INIT_H
#include "sandbox/wire.h"

/*
 * The first process of a sandbox. No other process there can signal it or look into it, so the
 * exit codes that it reports cannot be forged; and when it ends, the kernel ends them all.
 * Like wire.h, this needs nothing but libc.
 */

/* Answers requests until assay closes the socket. If `lend_network`, the first reply carries
 * the network namespace. Returns -1 and sets errno on failure. */
int sandbox_init_serve(int socket, bool lend_network);

/* For the two halves of it. */

struct sandbox_init_job {
	struct wire_request request;
	char **words;
	const int *fds; /* the request's files after the first */
	size_t fd_count;

	struct wire_reply reply;
	struct buf output, errors;
};

/* Ends the job as WIRE_FAILED, with errno's meaning after the text. */
void sandbox_init_fail(struct sandbox_init_job *job, const char *doing, const char *subject);

/* Prepares for sandbox_init_run and sandbox_init_await. */
int sandbox_init_watch(int socket);
void sandbox_init_run(struct sandbox_init_job *job);
/* Looks after what commands have left running, until the socket can be read. */
void sandbox_init_await(void);
#endif
