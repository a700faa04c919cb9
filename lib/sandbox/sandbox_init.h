#ifndef SANDBOX_SANDBOX_INIT_H
#define SANDBOX_SANDBOX_INIT_H
#include "sandbox/wire.h"

/* The first process of a sandbox. No other process there can signal it or look into it, so the exit
 * codes that it reports cannot be forged; and when it ends, the kernel ends them all. It needs
 * nothing but libc. */

/* Answers requests until assay closes the socket. If `share_network`, the first reply carries
 * the network namespace. Returns -1 and sets errno on failure. */
int sandbox_init_serve(int socket, bool share_network);
#endif
