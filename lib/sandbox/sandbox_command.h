#ifndef SANDBOX_SANDBOX_COMMAND_H
#define SANDBOX_SANDBOX_COMMAND_H
#include "sandbox/wire.h"

/* How the first process of a sandbox runs commands. */

/* A request, and the reply that is being made to it. */
struct sandbox_init_job {
	struct wire_request request;
	char **words;
	const int *fds; /* the request's files after the first */
	size_t fd_count;

	struct wire_reply reply;
	struct buf output, errors;
};

/* Ends the job as SANDBOX_FAILED, with errno's meaning after the text. */
void sandbox_init_fail(struct sandbox_init_job *job, const char *doing, const char *subject);

/* Prepares for sandbox_init_run and sandbox_init_await. */
int sandbox_init_watch(int socket);
void sandbox_init_run(struct sandbox_init_job *job);
/* Reaps and drains background processes until the socket can be read. */
void sandbox_init_await(void);
#endif
