/* Finding and opening the repository, in the set-ups that git accepts and libgit2 alone does
 * not. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/child.h"
#include "base/file.h"
#include "store/git.h"

/* Where no safe.directory is set, libgit2 1.5 answers that this setting was not found. */
static bool is_another_users(int code)
{
	const git_error *cause = git_error_last();

	return code == GIT_EOWNER ||
	       (code < 0 && cause && strstr(cause->message, "'safe.directory'"));
}

static void explain_unopened(int code, const char *path, struct error *err)
{
	const git_error *cause = git_error_last();
	const char *said = cause ? cause->message : "";
	bool is_sha256 = strstr(said, "objectformat") || strstr(said, "object format");

	if (is_another_users(code)) {
		error_format(err, "the git repository belongs to another user");
		error_format_hint(err, "if you trust it, name its top directory in full: "
				       "git config --global --add safe.directory DIR");
	} else if (is_sha256 || strstr(said, "refstorage")) {
		error_format(err, "the git repository uses %s, which assay cannot read or write",
			     is_sha256 ? "SHA-256 object ids" : "a reftable");
		error_format_hint(err,
				  "make another with 'git init --%s DIR', and name it with --repo "
				  "or ASSAY_REPO",
				  is_sha256 ? "object-format=sha1" : "ref-format=files");
	} else if (code != GIT_ENOTFOUND) {
		git_failure_format(err, "cannot open the git repository");
	} else if (path) {
		error_format(err, "'%s' is not a git repository", path);
		error_format_hint(err,
				  "name a repository's top directory, or make one with 'git init'");
	} else {
		error_format(err,
			     "this directory is not in a git repository, where runs are recorded");
		error_format_hint(err, "run 'git init', or pass --repo DIR");
		err->system_code = ENOENT;
	}
}

/* No branch depends on the work tree, so one that is missing is no failure. libgit2 1.5 leaks if it
 * is given the one that it has. */
static void set_work_tree(git_repository *git, const char *path)
{
	const char *own = git_repository_workdir(git);
	char *real = realpath(path, NULL), *wanted = path_join(real ? real : "", "");

	if (real && (!own || strcmp(own, wanted) != 0))
		git_repository_set_workdir(git, wanted, false);
	free(wanted);
	free(real);
}

/*
 * Opens the repository that git's variables lead to. libgit2 refuses GIT_WORK_TREE and
 * GIT_COMMON_DIR, and some kinds of GIT_INDEX_FILE, so it is shown an environment without them.
 * Branches and objects lie in the common directory, which therefore stands for GIT_DIR.
 */
static int open_from_environment(git_repository **out)
{
	static const char *const hidden[] = { "GIT_WORK_TREE=", "GIT_COMMON_DIR=",
					      "GIT_INDEX_FILE=", NULL };
	const char *common = env_value("GIT_COMMON_DIR"), *work_tree = env_value("GIT_WORK_TREE");
	char **whole = environ, **shown = child_environment_without(hidden);

	environ = shown;

	int code = git_repository_open_ext(out, common, GIT_REPOSITORY_OPEN_FROM_ENV, NULL);

	environ = whole;
	free((void *)shown);
	if (code == 0 && work_tree)
		set_work_tree(*out, work_tree);
	return code;
}

static int open_once(git_repository **out, const char *path, unsigned flags)
{
	return path ? git_repository_open_ext(out, path, flags, NULL) : open_from_environment(out);
}

/* Whether the git program works in a repository that another user owns. It reads more forms of
 * safe.directory than libgit2 does, such as "*", and from more places. */
static bool is_trusted_by_git(const char *path)
{
	const char *const hidden[] = { path ? "GIT_DIR=" : NULL, NULL };
	char **environment = child_environment_without(hidden);
	jv words = JSON_TEXTS("git", "-C", path ? path : ".", "rev-parse", "--git-dir");
	int result = child_run_in(NULL, words, environment, span_of(""), ERROR_IGNORED);

	free((void *)environment);
	return result == 0;
}

int store_open(git_repository **out, const char *path, unsigned flags)
{
	int code = open_once(out, path, flags);

	if (!is_another_users(code) || !is_trusted_by_git(path))
		return code;
	git_libgit2_opts(GIT_OPT_SET_OWNER_VALIDATION, 0);
	code = open_once(out, path, flags);
	git_libgit2_opts(GIT_OPT_SET_OWNER_VALIDATION, 1);
	return code;
}

int repo_open(struct repo **out, const char *path, struct error *err)
{
	git_repository *git;

	if (!path)
		path = env_value("ASSAY_REPO");
	store_start();
	/* A run's files are removed once it is recorded, so the record must outlast a power cut. */
	git_libgit2_opts(GIT_OPT_ENABLE_FSYNC_GITDIR, 1);

	int code = store_open(&git, path, GIT_REPOSITORY_OPEN_NO_SEARCH);

	if (code == 0) {
		*out = xalloc(sizeof(**out));
		(*out)->git = git;
		(*out)->bases = jv_object();
		return 0;
	}
	explain_unopened(code, path, err);
	return -1;
}

int repo_open_if_any(struct repo **out, const char *path, struct error *err)
{
	*out = NULL;
	return repo_open(out, path, err) < 0 && err->system_code != ENOENT ? -1 : 0;
}
