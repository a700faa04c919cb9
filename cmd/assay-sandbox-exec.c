/* What an exec/ agent runs its commands with. It uses no library but libc, to start quickly. */
#include <stdio.h>
#include <string.h>

#include "sandbox/exec_client.h"

static int usage(FILE *to, int status)
{
	fputs("usage: assay sandbox-exec [--] PROGRAM [ARGUMENT]...\n\n"
	      "Runs a command in the sandbox of the item that an exec/ agent is working on.\n"
	      "The agent finds this program as $ASSAY_EXEC.\n"
	      "More: man assay-sandbox-exec\n",
	      to);
	return status;
}

int main(int argc, char **argv)
{
	const char *first = argc > 1 ? argv[1] : "", *address = env_value(EXEC_CLIENT_VARIABLE);
	char **arguments = argv + 1 + (strcmp(first, "--") == 0);
	struct buf said = BUF_INIT;
	size_t split = 0;

	if (strcmp(first, "--version") == 0)
		return puts("assay " ASSAY_VERSION) < 0;
	if (strcmp(first, "--help") == 0)
		return usage(stdout, 0);
	if (!*arguments || !address || (*first == '-' && arguments == argv + 1))
		return usage(stderr, 2);

	int status = exec_client(&said, &split, address, arguments);

	if (status < 0) {
		perror(EXEC_CLIENT_PROGRAM ": cannot reach the item's sandbox");
	} else {
		fwrite(buf_text(&said), 1, split, stdout);
		fwrite(buf_text(&said) + split, 1, said.len - split, stderr);
	}
	buf_release(&said);
	return status < 0 || fflush(stdout) ? EXEC_CLIENT_REFUSED : status;
}
