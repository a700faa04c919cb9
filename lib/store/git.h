#ifndef STORE_GIT_H
#define STORE_GIT_H
/* What the files of lib/store share. Nothing above them sees libgit2. */
#include <git2.h>
#include <sys/types.h>

#include "store/repo.h"

struct repo {
	git_repository *git;
	int writers; /* how many calls of shared_begin have not been ended */
	jv bases;    /* from a branch of runs to its tip, or null, when work on it began here */
	mode_t own_umask; /* to restore at the last shared_end */
};

/* Starts and configures libgit2, unless that has been done. It is never shut down, because some
 * builds parse every root certificate at each start. */
void store_start(void);
/* Opens a repository wherever git would, and returns libgit2's code. Without a path, git's
 * variables say where to look. */
int store_open(git_repository **out, const char *path, unsigned flags);

/* Between these, new files get the permissions that core.sharedRepository asks for. They change the
 * umask, so only the repository is written to meanwhile. Pairs may nest. */
void shared_begin(struct repo *repo);
void shared_end(struct repo *repo);
/* Adds the shared permissions to a file or directory that is there, if this user owns it. */
void shared_adjust(struct repo *repo, const char *path);
/* Adds the shared permissions to a directory and all that is in it. */
void shared_adjust_all(struct repo *repo, const char *directory);

/* Sets the message, followed by libgit2's own. */
void git_failure_format(struct error *err, const char *format, ...) PRINTF_LIKE(2, 3);
#define git_failure(...) (git_failure_format(__VA_ARGS__), error_result())

/* Waits for the lock of that name, which dies with the process. Returns a descriptor to close. */
int repo_lock(struct repo *repo, const char *name, struct error *err);

/* Returns 1 and the blob or tree at a tree's path, 0 if there is none, or -1 if libgit2 fails. */
int tree_object_at(git_object **out, const git_tree *tree, const char *path, git_object_t type);
/* Returns 1 and the blob or tree at a commit's path, or 0 if there is none. */
int repo_object_at(git_object **out, struct repo *repo, const char *commit, const char *path,
		   git_object_t type, struct error *err);
/* Sets *out to the tree at the path below `root`, which may be NULL; to NULL if there is none. */
int repo_tree_at(git_tree **out, struct repo *repo, const git_tree *root, const char *path,
		 struct error *err);
int repo_commit_tree(git_tree **out, struct repo *repo, const git_oid *commit, struct error *err);
/* Fails unless the tree, which may be a stranger's, holds only plain files with harmless names,
 * within the limits of a task's folder. Messages call it `shown`. */
int tree_check(struct repo *repo, const git_oid *tree, const char *shown, struct error *err);
/* Checks the tree, and writes it to the new directory `to`, which appears whole or not at all. */
int tree_unpack(struct repo *repo, const git_oid *tree, const char *shown, const char *to,
		struct error *err);
/* An object's id as a string; null for NULL. */
jv oid_text(const git_oid *id);
/* The id that the text spells; all zeroes if it spells none. */
git_oid oid_of(const char *text);
/* An object from the rest of the name of each reference that starts with `prefix`, to its id. */
jv repo_references(struct repo *repo, const char *prefix);
/* The folder's path from the top of the work tree, with a slash at its end unless it is empty; NULL
 * if it lies outside. The caller frees it. */
char *work_tree_prefix(git_repository *git, const char *folder);
struct span blob_span(const git_object *blob);

/* Makes a commit that is on no branch yet. `parent` and `other`, its second, may be NULL. */
int repo_commit(git_oid *out, struct repo *repo, const git_oid *parent, const git_oid *other,
		const git_oid *tree, const char *message, struct error *err);
/* Waits a moment for one of git's lock files to go, and removes it if it stays. */
void stale_lock_remove(const char *path);

#define HEADS "refs/heads/"

/* A branch's tips, locally and at origin. */
struct branch {
	const char *name; /* without refs/heads/ */
	bool is_local, has_tip;
	git_oid local;
	git_oid tip; /* the local one, or origin's where that is ahead or alone */
};

/* How a branch relates to another commit. */
enum relation {
	AHEAD, /* or the same */
	BEHIND,
	DIVERGED,
};

void branch_read(struct branch *out, struct repo *repo, const char *name);
enum relation branch_relate(struct repo *repo, const struct branch *ours, const git_oid *theirs);
/* Waits for the lock that assay's writers share. Returns a descriptor to close. */
int branch_lock(struct repo *repo, struct error *err);
/* Fails if the branch could not be moved. */
int branch_check(struct repo *repo, const char *name, struct error *err);
/* Commits the tree on the branch's tip, with `other` as a second parent unless it is NULL. Moves
 * the branch, unless that has moved since it was read. The caller holds the lock. */
int branch_commit(git_oid *out, struct repo *repo, const struct branch *branch,
		  const git_oid *other, const git_oid *tree, const char *message,
		  struct error *err);
/* Moves the branch to a commit, unless it has moved since it was read. The caller holds the
 * lock. */
int branch_move(struct repo *repo, const struct branch *branch, const git_oid *to,
		struct error *err);

/* Git hosts commonly refuse a file that is larger. */
#define LARGE_FILE_BYTES ((size_t)100000000)

struct tree;
int tree_write(git_oid *out, struct tree *tree, struct error *err);
#endif
