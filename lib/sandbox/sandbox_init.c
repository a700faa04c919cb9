#include "sandbox/sandbox_init.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/keyctl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sandbox/sandbox_command.h"

static void refuse_file(struct sandbox_init_job *job, const char *why)
{
	job->reply.ending = SANDBOX_FAILED;
	buf_format(&job->output, "'%s' %s", job->words[0], why);
}

/* Reads a file for assay. The path is resolved inside the sandbox, so a link cannot lead out of
 * it. */
static void read_file(struct sandbox_init_job *job)
{
	int fd = open(job->words[0], O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	size_t most = job->request.keep;
	struct stat info;
	ssize_t size;

	if (fd < 0 && errno == ENOENT)
		refuse_file(job, "was not written");
	else if (fd >= 0 && (fstat(fd, &info) < 0 || !S_ISREG(info.st_mode)))
		refuse_file(job, "is not a regular file");
	else if (fd < 0 || (size = read(fd, buf_reserve(&job->errors, most + 1), most + 1)) < 0)
		sandbox_init_fail(job, "read", job->words[0]);
	else if ((size_t)size > most)
		refuse_file(job, "is too long");
	else
		buf_add(&job->output, job->errors.data, (size_t)size);
	if (fd >= 0)
		close(fd);
}

static int put_file(char *path, const struct wire_entry *entry, int bundle, off_t *at)
{
	for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		mkdir(path, 0755);
		*slash = '/';
	}

	int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, entry->mode);
	off_t end = *at + (off_t)entry->size;

	if (fd < 0)
		return -1;
	while (*at < end && sendfile(fd, bundle, at, (size_t)(end - *at)) > 0)
		continue;
	close(fd);
	return *at < end ? -1 : 0;
}

static void put_files(struct sandbox_init_job *job)
{
	int bundle = job->fds[0];
	struct wire_entry entry;
	off_t at = 0;

	while (job->reply.ending == SANDBOX_DONE && pread(bundle, &entry, sizeof(entry), at) > 0) {
		char *name = xalloc(entry.name_size + 1);
		ssize_t got = pread(bundle, name, entry.name_size, at + (off_t)sizeof(entry));
		char *path = xformat("%s/%s", job->words[0], name);

		at += (off_t)(sizeof(entry) + entry.name_size);
		if (got < 0 || put_file(path, &entry, bundle, &at) < 0)
			sandbox_init_fail(job, "write", path);
		free(path);
		free(name);
	}
}

/* Kills every other process and resets the directory's mode, so that the agent cannot watch or
 * block the next command. */
static void kill_all_processes(struct sandbox_init_job *job)
{
	kill(-1, SIGKILL);
	while (waitpid(-1, NULL, __WALL) > 0)
		job->reply.exit_code++;
	chmod(job->words[0], 0755);
}

static char **split_words(const struct buf *text)
{
	char **words = NULL;
	size_t count = 0, capacity = 0;

	for (size_t at = 0; at < text->len; at += strlen(text->data + at) + 1) {
		words = xgrow((void *)words, &capacity, count + 1, sizeof(*words));
		words[count++] = text->data + at;
	}
	return words;
}

/* Returns 1 if there may be more. */
static int answer(int socket)
{
	struct sandbox_init_job job = { .words = NULL };
	struct buf text = BUF_INIT;
	struct wire_files files;
	int result = wire_receive(&job.request, sizeof(job.request), &files, socket);

	if (result <= 0)
		return result;
	if (wire_read_file(&text, files.fds[0]) < 0 || !(job.words = split_words(&text))) {
		result = -1;
	} else {
		job.fds = files.fds + 1;
		job.fd_count = files.count - 1;
		if (job.request.verb == WIRE_RUN)
			sandbox_init_run(&job);
		else if (job.request.verb == WIRE_READ)
			read_file(&job);
		else if (job.request.verb == WIRE_SWEEP)
			kill_all_processes(&job);
		else
			put_files(&job);
		if (wire_answer(socket, job.reply, (struct span){ job.output.data, job.output.len },
				(struct span){ job.errors.data, job.errors.len }) < 0)
			result = -1;
	}
	wire_close(&files);
	free((void *)job.words);
	buf_release(&text);
	buf_release(&job.output);
	buf_release(&job.errors);
	return result;
}

/* Nothing that assay was started with may reach a command: files, keyrings, signal settings. */
static int drop_inheritance(int socket)
{
	for (int fd = STDERR_FILENO + 1; fd < socket; fd++)
		close(fd);
	closefrom(socket + 1);
	for (int number = 1; number < NSIG; number++)
		signal(number, SIG_DFL);
	umask(022);
	syscall(SYS_keyctl, KEYCTL_JOIN_SESSION_KEYRING, NULL);
	return fcntl(socket, F_SETFD, FD_CLOEXEC);
}

int sandbox_init_serve(int socket, bool share_network)
{
	struct wire_reply greeting = { .ending = SANDBOX_DONE };
	struct wire_files files = { .count = 0 };
	int result = 1;

	if (drop_inheritance(socket) < 0)
		return -1;
	if (share_network)
		files.fds[files.count++] = open("/proc/self/ns/net", O_RDONLY | O_CLOEXEC);
	if (prctl(PR_SET_DUMPABLE, 0) < 0 || sandbox_init_watch(socket) < 0 ||
	    wire_send(socket, &greeting, sizeof(greeting), &files) < 0)
		return -1;
	wire_close(&files);
	while (result > 0) {
		sandbox_init_await();
		result = answer(socket);
	}
	return result;
}
