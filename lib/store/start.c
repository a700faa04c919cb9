#include <dlfcn.h>
#include <errno.h>
#include <unistd.h>

#include "store/git.h"

/* By default libgit2 keeps all that it has read of a pack in memory, up to gigabytes. */
#define PACK_WINDOW_BYTES ((size_t)8 << 20)

static bool is_starting;

/*
 * A libgit2 that is built on Mbed TLS, as Debian 12's is, parses every root certificate when it
 * starts, which takes longer than most commands do. assay leaves the network to the git program,
 * so this stands in for the parser during that start, and passes on any other call.
 */
int mbedtls_x509_crt_parse_file(void *chain, const char *path);

int mbedtls_x509_crt_parse_file(void *chain, const char *path)
{
	int (*parse)(void *, const char *);

	if (is_starting)
		return 0;
	*(void **)&parse = dlsym(RTLD_NEXT, __func__);
	return parse ? parse(chain, path) : -1;
}

/* git does without the user's settings if it may not look for them, and libgit2 fails. */
static void skip_unreadable_home(void)
{
	const char *home = env_value("HOME");

	if (home && access(home, X_OK) < 0 && errno == EACCES)
		git_libgit2_opts(GIT_OPT_SET_SEARCH_PATH, GIT_CONFIG_LEVEL_GLOBAL, "");
}

void store_start(void)
{
	/* Sparse and partial clones, as CI makes, declare these. None changes objects or branches.
	 */
	const char *extensions[] = { "partialclone", "preciousobjects", "relativeworktrees",
				     "worktreeconfig" };

	is_starting = true;

	int users = git_libgit2_init();

	is_starting = false;
	if (users != 1)
		return;
	git_libgit2_opts(GIT_OPT_SET_EXTENSIONS, extensions, ARRAY_SIZE(extensions));
	git_libgit2_opts(GIT_OPT_SET_MWINDOW_SIZE, PACK_WINDOW_BYTES);
	git_libgit2_opts(GIT_OPT_SET_MWINDOW_MAPPED_LIMIT, 4 * PACK_WINDOW_BYTES);
	skip_unreadable_home();
}
