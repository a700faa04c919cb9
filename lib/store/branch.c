#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"
#include "store/git.h"

/* git holds a reference's lock for an instant. One this old was left by a killed process. */
#define STALE_SECONDS 2

void branch_read(struct branch *out, struct repo *repo, const char *name)
{
	char *local = xformat(HEADS "%s", name), *remote = xformat("refs/remotes/origin/%s", name);
	git_oid theirs;

	*out = (struct branch){ .name = name };
	out->has_tip = out->is_local = git_reference_name_to_id(&out->local, repo->git, local) == 0;
	out->tip = out->local;
	if (git_reference_name_to_id(&theirs, repo->git, remote) == 0 &&
	    (!out->is_local || git_graph_descendant_of(repo->git, &theirs, &out->local) == 1)) {
		out->tip = theirs;
		out->has_tip = true;
	}
	free(remote);
	free(local);
}

enum relation branch_relate(struct repo *repo, const struct branch *ours, const git_oid *theirs)
{
	if (!ours->has_tip)
		return BEHIND;
	if (git_oid_equal(&ours->tip, theirs) ||
	    git_graph_descendant_of(repo->git, &ours->tip, theirs) == 1)
		return AHEAD;
	return git_graph_descendant_of(repo->git, theirs, &ours->tip) == 1 ? BEHIND : DIVERGED;
}

int branch_lock(struct repo *repo, struct error *err)
{
	return repo_lock(repo, "lock", err);
}

static int check_place(struct repo *repo, const char *name, struct error *err)
{
	char *full = xformat(HEADS "%s", name);
	git_reference *found = NULL;
	int result = 0;

	if (git_reference_lookup(&found, repo->git, full) == 0 &&
	    git_branch_is_checked_out(found) == 1) {
		error_format(err, "the branch '%s' is checked out, and assay never moves your HEAD",
			     name);
		result = error_hint(err, "switch to another branch first");
	}
	for (char *slash; result == 0 && (slash = strrchr(full + strlen(HEADS), '/'));) {
		git_oid id;

		*slash = '\0';
		if (git_reference_name_to_id(&id, repo->git, full) == 0) {
			error_format(err, "git cannot have the branch '%s' beside your '%s'", name,
				     full + strlen(HEADS));
			result = error_hint(err, "rename yours with 'git branch -m'");
		}
	}
	git_reference_free(found);
	free(full);
	return result;
}

/* The directory, or the nearest one above it that exists. Frees path. */
static int check_writable(char *path, struct error *err)
{
	char *directory = path;

	while (!file_is_directory(directory))
		directory = dirname(directory);

	int result = access(directory, W_OK) < 0
			     ? error_system(err, "cannot record in '%s'", directory)
			     : 0;

	free(path);
	return result;
}

int branch_check(struct repo *repo, const char *name, struct error *err)
{
	const char *directory = git_repository_commondir(repo->git);

	if (check_place(repo, name, err) < 0 ||
	    check_writable(path_join(directory, "objects"), err) < 0)
		return -1;
	return check_writable(xformat("%s" HEADS "%s", directory, name), err);
}

void stale_lock_remove(const char *path)
{
	struct stat info;

	for (int waited = 0; stat(path, &info) == 0; waited++) {
		if (waited == 20 * STALE_SECONDS || time(NULL) - info.st_mtime > STALE_SECONDS) {
			unlink(path);
			break;
		}
		usleep(50000);
	}
}

int branch_move(struct repo *repo, const struct branch *branch, const git_oid *to,
		struct error *err)
{
	char *full = xformat(HEADS "%s", branch->name);
	char *lock = xformat("%s%s.lock", git_repository_commondir(repo->git), full);
	git_reference *moved = NULL;
	int result = 0;

	stale_lock_remove(lock);
	if (git_reference_create_matching(&moved, repo->git, full, to, branch->is_local,
					  branch->is_local ? &branch->local : NULL, "assay") < 0)
		result = git_failure(err, "cannot move the branch '%s'", branch->name);
	git_reference_free(moved);
	free(lock);
	free(full);
	return result;
}

int repo_commit(git_oid *out, struct repo *repo, const git_oid *parent, const git_oid *other,
		const git_oid *tree, const char *message, struct error *err)
{
	git_signature *who = NULL;
	git_commit *first = NULL, *second = NULL;
	git_tree *root = NULL;
	int result = 0;

	if ((git_signature_default(&who, repo->git) < 0 &&
	     git_signature_now(&who, "assay", "assay@localhost") < 0) ||
	    git_tree_lookup(&root, repo->git, tree) < 0 ||
	    (parent && git_commit_lookup(&first, repo->git, parent) < 0) ||
	    (other && git_commit_lookup(&second, repo->git, other) < 0) ||
	    git_commit_create_v(out, repo->git, NULL, who, who, NULL, message, root,
				other ? 2 : parent != NULL, first, second) < 0)
		result = git_failure(err, "cannot make a commit");
	git_tree_free(root);
	git_commit_free(second);
	git_commit_free(first);
	git_signature_free(who);
	return result;
}

int branch_commit(git_oid *out, struct repo *repo, const struct branch *branch,
		  const git_oid *other, const git_oid *tree, const char *message, struct error *err)
{
	if (repo_commit(out, repo, branch->has_tip ? &branch->tip : NULL, other, tree, message,
			err) < 0)
		return -1;
	return branch_move(repo, branch, out, err);
}
