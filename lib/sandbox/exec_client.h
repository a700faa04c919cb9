#ifndef SANDBOX_EXEC_CLIENT_H
#define SANDBOX_EXEC_CLIENT_H
#include <sys/socket.h>
#include <sys/un.h>

#include "base/buf.h"

/* The client of exec_server.h, by which a program on the host runs a command in an item's sandbox.
 * It needs nothing but libc. */

#define EXEC_CLIENT_PROGRAM "assay-sandbox-exec"
#define EXEC_CLIENT_VARIABLE "ASSAY_SANDBOX"
/* Exit codes of its own, as timeout(1) has them. */
#define EXEC_CLIENT_TIMED_OUT 124
#define EXEC_CLIENT_REFUSED 125
#define EXEC_CLIENT_NOT_STARTED 127

socklen_t exec_client_address(struct sockaddr_un *out, const char *address);
/* Asks the server to run the NULL-terminated arguments, with this process's standard input. Appends
 * the command's output and then its errors to out. Returns its exit code, or -1 and sets errno. */
int exec_client(struct buf *out, size_t *output_size, const char *address, char *const *arguments);
#endif
