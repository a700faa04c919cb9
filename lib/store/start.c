#include <errno.h>
#include <unistd.h>

#include "store/git.h"

/* By default libgit2 keeps all that it has read of a pack in memory, up to gigabytes. */
#define PACK_WINDOW_BYTES ((size_t)8 << 20)

/* git does without the user's settings if it may not look for them, and libgit2 fails. */
static void skip_unreadable_home(void)
{
	const char *home = env_value("HOME");

	if (home && access(home, X_OK) < 0 && errno == EACCES)
		git_libgit2_opts(GIT_OPT_SET_SEARCH_PATH, GIT_CONFIG_LEVEL_GLOBAL, "");
}

void store_start(void)
{
	/* Sparse and partial clones declare these. None changes objects or branches. */
	const char *extensions[] = { "partialclone", "preciousobjects", "relativeworktrees",
				     "worktreeconfig" };
	static bool is_started;

	if (is_started)
		return;
	is_started = true;
	git_libgit2_init();
	git_libgit2_opts(GIT_OPT_SET_EXTENSIONS, extensions, ARRAY_SIZE(extensions));
	git_libgit2_opts(GIT_OPT_SET_MWINDOW_SIZE, PACK_WINDOW_BYTES);
	git_libgit2_opts(GIT_OPT_SET_MWINDOW_MAPPED_LIMIT, 4 * PACK_WINDOW_BYTES);
	skip_unreadable_home();
}
