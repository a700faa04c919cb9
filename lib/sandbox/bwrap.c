#include "sandbox/bwrap.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <grp.h>
#include <linux/nsfs.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/child.h"
#include "base/file.h"
#include "base/places.h"
#include "sandbox/sandbox.h"
#include "sandbox/wire.h"

#define INIT_PROGRAM "assay-sandbox-init"
#define INIT_PATH "/run/init"
/* The uid that root switches to, since root is exempt from the process limit and owns the system's
 * files. */
#define NOBODY 65534

struct launch {
	char **argv;
	size_t count, capacity;
	int files[4]; /* that bubblewrap copies in */
	size_t file_count;
};

static void add_words(struct launch *launch, const char *const *words)
{
	for (; *words; words++) {
		launch->argv = xgrow((void *)launch->argv, &launch->capacity, launch->count + 1,
				     sizeof(*launch->argv));
		launch->argv[launch->count++] = xstrdup(*words);
	}
}
#define add(launch, ...) add_words(launch, (const char *const[]){ __VA_ARGS__, NULL })

static void add_number(struct launch *launch, uint64_t number)
{
	char text[24];

	snprintf(text, sizeof(text), "%llu", (unsigned long long)number);
	add(launch, text);
}

static int add_file(struct launch *launch, int fd, const char *mode, const char *path)
{
	if (fd < 0)
		return -1;
	launch->files[launch->file_count++] = fd;
	add(launch, "--perms", mode, "--file");
	add_number(launch, (uint64_t)fd);
	add(launch, path);
	return 0;
}

static int add_text(struct launch *launch, const char *path, const char *text)
{
	return add_file(launch, wire_file(text, strlen(text)), "0444", path);
}

static void add_system(struct launch *launch)
{
	static const char *const tops[] = { "/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64" };

	for (size_t i = 0; i < ARRAY_SIZE(tops); i++) {
		char target[256] = "";

		if (readlink(tops[i], target, sizeof(target) - 1) > 0)
			add(launch, "--symlink", target, tops[i]);
		else if (file_exists(tops[i]))
			add(launch, "--ro-bind", tops[i], tops[i]);
	}
}

/* Of /etc, only what programs in /usr cannot do without. */
static int add_configuration(struct launch *launch)
{
	glob_t found;

	if (glob("/etc/{alternatives,ld.so.cache,java*}", GLOB_BRACE, NULL, &found) == 0) {
		for (size_t i = 0; i < found.gl_pathc; i++)
			add(launch, "--ro-bind", found.gl_pathv[i], found.gl_pathv[i]);
		globfree(&found);
	}
	if (add_text(launch, "/etc/passwd", "agent:x:1000:1000::" SANDBOX_WORK ":/bin/bash\n") <
		    0 ||
	    add_text(launch, "/etc/group", "agent:x:1000:\n") < 0)
		return -1;
	return add_text(launch, "/etc/hosts", "127.0.0.1 localhost sandbox\n");
}

/* Frees path, which may be NULL. */
static void add_private(jv *paths, char *path)
{
	static const char *const shared[] = { "/usr/bin",	"/usr/sbin",  "/usr/lib",
					      "/usr/lib64",	"/usr/share", "/usr/local",
					      "/usr/local/bin", NULL };
	char *real = path ? realpath(path, NULL) : NULL;

	if (real && text_starts(real, "/usr/") && !text_among(real, shared))
		json_set(paths, real, jv_true());
	free(real);
	free(path);
}

/* The user's directories that lie within /usr, as they do in many containers; and the built-in
 * tasks, with their solutions. */
static jv private_directories(void)
{
	static const char *const variables[] = { "HOME", "ASSAY_REPO", "ASSAY_CACHE",
						 "XDG_CACHE_HOME" };
	char *here = realpath(".", NULL);
	jv paths = jv_object();

	for (size_t i = 0; i < ARRAY_SIZE(variables); i++) {
		if (env_value(variables[i]))
			add_private(&paths, xstrdup(env_value(variables[i])));
	}
	add_private(&paths, place_in_share("."));
	add_private(&paths, xstrdup("."));
	for (char *slash; here && (slash = strrchr(here, '/')); *slash = '\0') {
		if (file_exists_in(here, ".git"))
			add_private(&paths, xstrdup(here));
	}
	free(here);
	return paths;
}

/* Hides each private directory under an empty tmpfs, which hides those inside it too. */
static void hide_private_directories(struct launch *launch)
{
	jv set = private_directories(), paths = json_sorted_keys(set), path;
	char *covered = NULL;

	json_each(paths, i, path) {
		if (covered && text_starts(json_text(path), covered))
			continue;
		add(launch, "--tmpfs", json_text(path), "--remount-ro", json_text(path));
		free(covered);
		covered = xformat("%s/", json_text(path));
	}
	free(covered);
	jv_free(paths);
	jv_free(set);
}

static int add_writable_mounts(struct launch *launch, const struct bwrap_plan *plan)
{
	static const char *const writable[] = { "/tmp", SANDBOX_WORK, "/dev/shm" };

	add(launch, "--unshare-ipc", "--unshare-uts", "--unshare-cgroup-try", "--disable-userns",
	    "--hostname", "sandbox", "--uid", "1000", "--gid", "1000", "--dev", "/dev");
	for (size_t i = 0; i < ARRAY_SIZE(writable); i++) {
		add(launch, "--size");
		add_number(launch, plan->disk_bytes);
		add(launch, "--tmpfs", writable[i]);
	}
	add(launch, "--symlink", "../tmp", "/var/tmp", "--remount-ro", "/dev");
	hide_private_directories(launch);
	return add_configuration(launch);
}

static int compose(struct launch *launch, const struct bwrap_plan *plan, struct error *err)
{
	char *program;

	if (child_find_program(&program, "bwrap", err) < 0) {
		error_format(err, "bubblewrap is not installed: there is no 'bwrap' on PATH");
		return error_hint(err, "install it, as with 'apt-get install bubblewrap'");
	}
	add(launch, program, "--unshare-user", "--unshare-pid", "--as-pid-1", "--die-with-parent",
	    "--new-session", "--cap-drop", "ALL", "--chdir", "/", "--proc", "/proc");
	free(program);
	if (plan->network < 0)
		add(launch, "--unshare-net");
	add_system(launch);
	if (!plan->network_only && add_writable_mounts(launch, plan) < 0)
		return error_system(err, "cannot prepare a sandbox");
	program = place_beside_program(INIT_PROGRAM);

	int result = add_file(launch, file_open(program, err), "0555", INIT_PATH);

	free(program);
	add(launch, "--remount-ro", "/", INIT_PATH);
	add_number(launch, (uint64_t)plan->socket);
	add(launch, plan->network_only ? "network" : "commands");
	return result;
}

static _Noreturn void exit_with_error(const char *doing)
{
	dprintf(STDERR_FILENO, "cannot %s: %s\n", doing, strerror(errno));
	_exit(127);
}

static _Noreturn void exec_child(const struct launch *launch, const struct bwrap_plan *plan)
{
	/* If memory runs out, the kernel is to end a sandbox's processes and not assay. */
	int adjustment = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);

	wire_write(adjustment, "1000", 4);
	setsid();
	dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
	dup2(plan->log, STDOUT_FILENO);
	dup2(plan->log, STDERR_FILENO);
	fcntl(plan->socket, F_SETFD, 0);
	for (size_t i = 0; i < launch->file_count; i++)
		fcntl(launch->files[i], F_SETFD, 0);
	if (geteuid() == 0 && (setgroups(0, NULL) < 0 || setgid(NOBODY) < 0 || setuid(NOBODY) < 0))
		exit_with_error("change from root to the user 65534");
	if (plan->network >= 0 && (setns(ioctl(plan->network, NS_GET_USERNS), CLONE_NEWUSER) < 0 ||
				   setns(plan->network, CLONE_NEWNET) < 0))
		exit_with_error("join the item's network");
	execve(launch->argv[0], launch->argv, (char *[]){ NULL });
	exit_with_error("run bwrap");
}

int bwrap_start(pid_t *out, const struct bwrap_plan *plan, struct error *err)
{
	struct launch launch = { .argv = NULL };
	int result = compose(&launch, plan, err);
	pid_t pid = result == 0 ? fork() : -1;

	if (pid == 0)
		exec_child(&launch, plan);
	if (pid > 0)
		*out = pid;
	else if (result == 0)
		result = error_system(err, "cannot start a sandbox");
	while (launch.file_count)
		close(launch.files[--launch.file_count]);
	while (launch.count)
		free(launch.argv[--launch.count]);
	free((void *)launch.argv);
	return result;
}

int bwrap_advise(struct error *err)
{
	if (strstr(err->message, "Unknown option"))
		return error_hint(err, "install bubblewrap 0.8 or later");
	if (strstr(err->message, "the user 65534") || strstr(err->message, "cannot run bwrap"))
		return error_hint(err, "run assay as an ordinary user who may run bwrap");
	return error_hint(err, "bubblewrap needs unprivileged user namespaces; 'man assay-sandbox' "
			       "says how to allow them");
}
