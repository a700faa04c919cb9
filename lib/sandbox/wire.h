#ifndef SANDBOX_WIRE_H
#define SANDBOX_WIRE_H
#include "base/text.h"

/*
 * What assay and the first process of a sandbox say to each other: packets of a fixed size on a
 * socket, with all that is long in files passed beside them. Each request gets one reply, in
 * order, after a first reply that says the sandbox is up. This needs nothing but libc.
 */

#define WIRE_MAX_FILES 4
/* The descriptor at which a command finds its first attachment. */
#define WIRE_ATTACHMENTS_FD 100
/* A command that writes more is stopped. */
#define WIRE_MAX_OUTPUT ((size_t)64 << 20)

/* The first file of a request holds its words, each ended by a NUL. */
enum wire_verb {
	WIRE_RUN,   /* words: directory, arguments, variables; files: input if any, attachments */
	WIRE_READ,  /* words: path */
	WIRE_PUT,   /* words: directory; files: a run of wire_entry, each with its name and bytes */
	WIRE_SWEEP, /* words: directory; the reply's exit code counts the processes ended */
};

struct wire_request {
	uint32_t verb, argument_count;
	uint32_t has_input, merge_errors;
	uint64_t keep; /* the most bytes to give back, of a file or of each output */
	uint64_t memory_bytes, file_bytes, processes;
	double timeout;
};

struct wire_entry {
	uint64_t size;
	uint32_t name_size, mode;
};

enum sandbox_ending {
	SANDBOX_DONE,
	SANDBOX_TIMED_OUT, /* it was killed, with all that it started but daemons */
	SANDBOX_FLOODED,   /* it was killed for writing too much */
	SANDBOX_FAILED,	   /* the command could not be started, or the file not read */
};

/* Its file holds the output, and then the errors. */
struct wire_reply {
	uint32_t ending, exit_code;
	uint64_t output_size;
};

struct wire_files {
	int fds[WIRE_MAX_FILES];
	size_t count;
};

/* These return -1 and set errno on failure. */

/* A file in memory that holds the bytes and can never be changed. */
int wire_file(const void *bytes, size_t size);
/* Appends the whole of such a file. */
int wire_read_file(struct buf *out, int fd);
int wire_write(int fd, const void *bytes, size_t size);

int wire_send(int socket, const void *packet, size_t size, const struct wire_files *files);
/* Sets the reply's output_size, and sends it with its file. */
int wire_answer(int socket, struct wire_reply reply, struct span output, struct span errors);
/* Returns 1 for a packet, whose files the caller closes, or 0 if the other end has gone. */
int wire_receive(void *packet, size_t size, struct wire_files *files, int socket);
void wire_close(struct wire_files *files);
#endif
