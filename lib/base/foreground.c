#include "base/foreground.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"

static int take(void *output, struct span bytes, struct error *err)
{
	(void)err;
	buf_add_span(output, bytes);
	return 0;
}

static int run(const char *const argv[], char *const envp[], int fd, struct error *err)
{
	posix_spawn_file_actions_t actions;
	int status;
	pid_t pid;

	posix_spawn_file_actions_init(&actions);
	if (fd >= 0) {
		posix_spawn_file_actions_adddup2(&actions, fd, STDOUT_FILENO);
		posix_spawn_file_actions_adddup2(&actions, fd, STDERR_FILENO);
		posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
	}

	int code = posix_spawnp(&pid, argv[0], &actions, NULL, (char *const *)argv, envp);

	posix_spawn_file_actions_destroy(&actions);
	if (code) {
		errno = code;
		error_format_system(err, "cannot run '%s'", argv[0]);
		return error_hint(err, "install it, or put it on PATH");
	}
	while (waitpid(pid, &status, 0) < 0) {
		if (errno != EINTR)
			return error_system(err, "cannot wait for '%s'", argv[0]);
	}
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

int foreground_run(struct buf *output, const char *const argv[], char *const envp[],
		   struct error *err)
{
	if (!output)
		return run(argv, envp, -1, err);

	/* A file, since a helper that outlives the program (ssh's master) would hold a pipe
	 * open. */
	int fd = file_scratch(err);

	if (fd < 0)
		return -1;

	int status = run(argv, envp, fd, err);

	lseek(fd, 0, SEEK_SET);
	if (status >= 0 && file_read_chunks(fd, argv[0], take, output, err) < 0)
		status = -1;
	close(fd);
	return status;
}
