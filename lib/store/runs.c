#include "store/runs.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/digest.h"
#include "base/file.h"
#include "base/writer.h"
#include "spec/ref.h"
#include "store/attempts.h"

#define RUNS "assay/runs/"
#define ORIGIN "refs/remotes/origin/"
#define NOTES "unrecorded"

char *runs_branch(const char *name, const char *model)
{
	char *first = name_slug(name), *second = name_slug(model);
	char *branch = xformat(RUNS "%s/%s", first, second);

	free(second);
	free(first);
	return branch;
}

/* Notes where the branch is now, as what the next attempt made here starts from. */
static void note_base(struct repo *repo, const char *branch)
{
	struct branch state;

	branch_read(&state, repo, branch);
	json_set(&repo->bases, branch, oid_text(state.has_tip ? &state.tip : NULL));
}

int runs_check(struct repo *repo, const char *branch, struct error *err)
{
	int lock = branch_check(repo, branch, err) < 0 ? -1 : branch_lock(repo, err);

	if (lock < 0)
		return -1;
	note_base(repo, branch);
	close(lock);
	return 0;
}

/* The run's place in the history of a commit, which may be NULL; absent if it has none there. */
static jv place_at(struct repo *repo, const git_oid *tip, const char *branch, const char *run_id)
{
	jv places = attempts_at(repo, branch, NULL, tip), place = jv_copy(json_get(places, run_id));

	jv_free(places);
	return place;
}

/* The commit of the current or diverged attempt that has this tree; absent if none has. */
static jv commit_with(jv place, const git_oid *tree)
{
	jv id = oid_text(tree), found = jv_invalid(), other;

	json_each(json_get(place, "rivals"), i, other) {
		if (json_equal(json_get(other, "tree"), id))
			found = other;
	}
	if (json_equal(json_get(place, "tree"), id))
		found = place;
	jv_free(id);
	return jv_copy(json_get(found, "commit"));
}

/* Commits an attempt. If a sync has fetched another attempt of the run meanwhile, this one is
 * committed on the earlier tip of the branch, and then merged. */
static int commit_attempt(git_oid *out, struct repo *repo, const struct branch *branch,
			  const git_oid *tree, const char *message, jv place, struct error *err)
{
	jv noted = json_get(repo->bases, branch->name);
	git_oid id;
	const git_oid *base =
		json_is_text(noted) && git_oid_fromstr(&id, json_text(noted)) == 0 ? &id : NULL;
	jv then = jv_is_valid(noted) && jv_is_valid(place)
			  ? place_at(repo, base, branch->name, json_get_text(place, "run_id", ""))
			  : jv_copy(place);
	bool has_diverged = !json_equal(json_get(then, "commit"), json_get(place, "commit"));
	struct branch own = *branch;

	jv_free(then);
	if (!has_diverged)
		return branch_commit(out, repo, branch, NULL, tree, message, err);
	if (repo_commit(out, repo, base, NULL, tree, message, err) < 0)
		return -1;
	own.tip = *out;
	warning("the run was continued elsewhere meanwhile, in the commit %.12s; both attempts are "
		"kept, and the one that went further stands",
		json_get_text(place, "commit", ""));
	return attempts_merge(repo, &own, &branch->tip, err);
}

int runs_commit(jv *out, struct repo *repo, const char *branch, struct tree *tree,
		const char *subject, const char *run_id, struct error *err)
{
	struct branch state;
	git_oid root, commit;
	int lock, result = 0;

	if (branch_check(repo, branch, err) < 0 || tree_write(&root, tree, err) < 0)
		return -1;
	lock = branch_lock(repo, err);
	if (lock < 0)
		return -1;
	branch_read(&state, repo, branch);

	char *message = xformat("%s\n" ATTEMPT_TRAILER "%s\n", subject, run_id);
	jv place = place_at(repo, state.has_tip ? &state.tip : NULL, branch, run_id),
	   known = commit_with(place, &root);

	if (jv_is_valid(known)) {
		*out = known;
	} else if ((result = commit_attempt(&commit, repo, &state, &root, message, place, err)) ==
		   0) {
		*out = oid_text(&commit);
		note_base(repo, branch);
	}
	jv_free(place);
	free(message);
	close(lock);
	return result;
}

/* Origin's branch adds nothing to a local one that descends from it, and must not be read first. */
static bool is_behind_local(struct repo *repo, const char *branch, const git_oid *tip)
{
	char *name = xformat(HEADS "%s", branch);
	git_oid local;
	bool is_behind = git_reference_name_to_id(&local, repo->git, name) == 0 &&
			 git_graph_descendant_of(repo->git, &local, tip) == 1;

	free(name);
	return is_behind;
}

static int read_branches(struct attempts *attempts, struct repo *repo, const char *prefix,
			 const char *slug, struct error *err)
{
	char *wanted = xformat("%s" RUNS "%s%s*", prefix, slug ? slug : "", slug ? "/" : "");
	bool is_local = strcmp(prefix, HEADS) == 0;
	git_reference_iterator *names = NULL;
	const char *name;
	git_oid tip;
	int code = git_reference_iterator_glob_new(&names, repo->git, wanted);

	while (code == 0 && (code = git_reference_next_name(&name, names)) == 0) {
		if (git_reference_name_to_id(&tip, repo->git, name) == 0 &&
		    (is_local || !is_behind_local(repo, name + strlen(prefix), &tip)))
			attempts_add(attempts, &tip, name + strlen(prefix));
	}
	if (code != GIT_ITEROVER)
		git_failure_format(err, "cannot list the branches");
	git_reference_iterator_free(names);
	free(wanted);
	return code == GIT_ITEROVER ? 0 : -1;
}

int runs_list(jv *out, struct repo *repo, const char *name, struct error *err)
{
	char *slug = name ? name_slug(name) : NULL;
	struct attempts *attempts = attempts_new(repo);
	bool failed = read_branches(attempts, repo, ORIGIN, slug, err) < 0 ||
		      read_branches(attempts, repo, HEADS, slug, err) < 0;
	jv places = attempts_finish(attempts), list = jv_array(), id, place;

	json_each_member(places, id, place)
		json_append(&list, jv_copy(place));
	jv_free(places);
	free(slug);
	return json_return(out, list, failed ? -1 : 0);
}

/* Sets *whole to the directory's absolute path. The caller frees both. */
static char *note_path(char **whole, struct repo *repo, const char *directory)
{
	*whole = realpath(directory, NULL);
	if (!*whole)
		*whole = xstrdup(directory);

	struct digest digest = digest_of_bytes(span_of(*whole));
	char *name = xformat(NOTES "/%.16s", digest.hex), *path = repo_own_path(repo, name);

	free(name);
	return path;
}

/* Gives a default run directory the shared repository's permissions, since other users reuse it.
 * One that the user named, or that lies elsewhere, keeps its own. */
static void share_directory(struct repo *repo, const char *directory, const char *whole)
{
	const char *top = git_repository_workdir(repo->git);

	if (!top || !text_starts(whole, top) || !text_starts(directory, RUNS_OUTPUT "/"))
		return;

	char *parent = path_directory(directory);

	shared_adjust(repo, RUNS_OUTPUT);
	shared_adjust(repo, parent);
	shared_adjust_all(repo, directory);
	free(parent);
}

int runs_note_directory(struct repo *repo, const char *directory, struct error *err)
{
	char *whole, *path = note_path(&whole, repo, directory), *parent = path_directory(path);

	shared_begin(repo);

	int result = directory_make(parent, err) < 0
			     ? -1
			     : writer_save(path, span_of(whole), false, err);

	shared_adjust(repo, parent);
	shared_end(repo);
	share_directory(repo, directory, whole);
	free(parent);
	free(path);
	free(whole);
	return result;
}

void runs_forget_directory(struct repo *repo, const char *directory)
{
	char *whole, *path = note_path(&whole, repo, directory);

	unlink(path);
	free(path);
	free(whole);
}

jv runs_noted_directories(struct repo *repo)
{
	char *notes = repo_own_path(repo, NOTES);
	jv names = directory_names(notes), directories = jv_array(), name;

	json_each(names, i, name) {
		char *path = path_join(notes, json_text(name));
		struct buf text = BUF_INIT;

		if (file_read(&text, path, PATH_MAX, ERROR_IGNORED) == 0 && text.len)
			json_append(&directories, json_from_span(span_of_buf(&text)));
		buf_release(&text);
		free(path);
	}
	jv_free(names);
	free(notes);
	return directories;
}
