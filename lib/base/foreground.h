#ifndef BASE_FOREGROUND_H
#define BASE_FOREGROUND_H
#include "base/buf.h"
#include "base/error.h"

/*
 * Runs a program from PATH that may talk to the user, as an editor or ssh does, and waits for it.
 * Returns its exit status, as a shell would give it. If `output` is not NULL, the program reads
 * nothing, and what it writes to stdout and stderr is appended there.
 */
int foreground_run(struct buf *output, const char *const argv[], char *const envp[],
		   struct error *err);
#endif
