#include "sandbox/exec_client.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sandbox/wire.h"

socklen_t exec_client_address(struct sockaddr_un *out, const char *address)
{
	size_t len = strnlen(address, sizeof(out->sun_path) - 1);

	*out = (struct sockaddr_un){ .sun_family = AF_UNIX };
	memcpy(out->sun_path + 1, address, len);
	return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + len);
}

static _Noreturn void copy_stdin(int to)
{
	char piece[65536];
	ssize_t size;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	while ((size = read(STDIN_FILENO, piece, sizeof(piece))) > 0 &&
	       wire_write(to, piece, (size_t)size) == 0)
		continue;
	_exit(0);
}

/* Sends the command, and closes `input`. */
static int send_command(int server, char *const *arguments, int input)
{
	struct wire_request request = { .verb = WIRE_RUN };
	struct buf words = BUF_INIT;

	for (; *arguments; arguments++)
		buf_add(&words, *arguments, strlen(*arguments) + 1);

	struct wire_files files = { { wire_file(words.data, words.len), input }, 2 };
	int result = wire_send(server, &request, sizeof(request), &files);

	wire_close(&files);
	buf_release(&words);
	return result;
}

static int await_reply(struct buf *out, size_t *output_size, int server)
{
	struct wire_reply reply;
	struct wire_files files;
	int result = -1;

	errno = ECONNRESET;
	if (wire_receive(&reply, sizeof(reply), &files, server) > 0 && files.count &&
	    wire_read_file(out, files.fds[0]) == 0 && reply.output_size <= out->len) {
		*output_size = reply.output_size;
		result = (int)reply.exit_code;
	}
	wire_close(&files);
	return result;
}

/* The input goes through a pipe: with the descriptor itself, a command could open the host's file
 * or terminal anew, and write to it. */
static int run_remotely(struct buf *out, size_t *output_size, int server, char *const *arguments)
{
	int ends[2];

	if (pipe(ends) < 0)
		return -1;
	fchmod(ends[0], 0444); /* for /dev/stdin, since root's sandboxes are another user's */

	pid_t feeder = send_command(server, arguments, ends[0]) < 0 ? -1 : fork();

	if (feeder == 0)
		copy_stdin(ends[1]);
	close(ends[1]);
	if (feeder < 0)
		return -1;

	int result = await_reply(out, output_size, server);

	kill(feeder, SIGKILL);
	waitpid(feeder, NULL, 0);
	return result;
}

int exec_client(struct buf *out, size_t *output_size, const char *address, char *const *arguments)
{
	struct sockaddr_un name;
	socklen_t size = exec_client_address(&name, address);
	int server = socket(AF_UNIX, SOCK_SEQPACKET, 0), result = -1;

	if (server < 0)
		return -1;
	if (connect(server, (struct sockaddr *)&name, size) == 0)
		result = run_remotely(out, output_size, server, arguments);
	close(server);
	return result;
}
