/*
 * assay/public. Its tree is built up from the published names alone, and its messages from its own
 * trees, so that nothing private can reach it: not even the reason given for a change.
 */
#include <stdlib.h>
#include <string.h>

#include "store/layout.h"

/* Followed by the id of the registry's commit that it was made from. */
#define TRAILER "\nRegistry: "

struct public_tree {
	struct repo *repo;
	struct edits edits;
	jv names; /* "task acme/x" to the id of what it holds */
};

static void release_public_tree(struct public_tree *part)
{
	edits_release(&part->edits);
	jv_free(part->names);
}

static void add_name(struct public_tree *part, enum registry_kind kind, const char *org,
		     const char *name, const git_tree *names, const git_tree *marks)
{
	struct ref ref = ref_make(org, name, "");
	char *path = layout_path(kind, ref);
	const git_tree_entry *mark = git_tree_entry_byname(marks, name);
	const git_tree_entry *held =
		names ? git_tree_entry_byname(names, strrchr(path, '/') + 1) : NULL;

	if (!held || git_tree_entry_type(mark) != GIT_OBJECT_BLOB) {
		free(path);
		return;
	}
	edits_put(&part->edits, path, git_tree_entry_id(held), git_tree_entry_filemode(held));
	edits_put(&part->edits, layout_mark(kind, ref), git_tree_entry_id(mark), GIT_FILEMODE_BLOB);
	part->names = jv_object_set(part->names,
				    jv_string_fmt("%s %s/%s", registry_noun(kind), org, name),
				    oid_text(git_tree_entry_id(held)));
}

static int add_kind(struct public_tree *part, const git_tree *root, enum registry_kind kind,
		    const char *org, struct error *err)
{
	git_tree *names = NULL, *marks = NULL;
	int result = layout_open_kind(&names, &marks, part->repo, root, kind, org, err);
	jv published = layout_names(marks, ""), name;

	json_each(published, i, name)
		add_name(part, kind, org, json_text(name), names, marks);
	jv_free(published);
	git_tree_free(marks);
	git_tree_free(names);
	return result;
}

static int gather(struct public_tree *part, const git_tree *root, struct error *err)
{
	jv orgs = layout_names(root, ""), org;
	int result = 0;

	json_each(orgs, i, org) {
		for (int kind = 0; result == 0 && kind < KINDS; kind++)
			result = add_kind(part, root, kind, json_text(org), err);
	}
	jv_free(orgs);
	return result;
}

/* Returns how many names differ, and appends a line on each. */
static int list_changes(struct buf *out, jv before, jv after)
{
	jv all = jv_object_merge(jv_copy(before), jv_copy(after)), names = json_sorted_keys(all),
	   name;
	int count = 0;

	json_each(names, i, name) {
		jv old = json_get_by(before, name), new = json_get_by(after, name);
		const char *verb = json_given(new) ? "Update" : "Withdraw";

		if (json_equal(old, new))
			continue;
		buf_format(out, "%s %s\n", json_given(old) ? verb : "Publish", json_text(name));
		count++;
	}
	jv_free(names);
	jv_free(all);
	return count;
}

/* Returns 1 and a commit of what is public now, on `parent` and `other`, which may be NULL. Returns
 * 0 if there is no `other`, and the parent holds just that. */
static int commit(git_oid *out, struct public_tree *wanted, const struct public_tree *held,
		  const git_oid *parent, const git_oid *other, const git_oid *from,
		  struct error *err)
{
	struct buf changes = BUF_INIT;
	int count = list_changes(&changes, held->names, wanted->names), got = count || other;
	const char *subject = other ? "Merge what is public\n" : "Update what is public\n";
	bool has_subject = count != 1 || other;
	char *message = xformat("%s%s%s" TRAILER "%s\n", has_subject ? subject : "",
				has_subject && count ? "\n" : "", buf_text(&changes),
				git_oid_tostr_s(from));
	git_oid tree;

	if (got && (edits_apply(&tree, &wanted->edits, wanted->repo, NULL, err) < 0 ||
		    repo_commit(out, wanted->repo, parent, other, &tree, message, err) < 0))
		got = -1;
	free(message);
	buf_release(&changes);
	return got;
}

void public_read(struct branch *out, struct registry *registry)
{
	branch_read(out, registry->repo, PUBLIC_BRANCH);
	/* A clone of another org's public repository has that org's branch at origin. */
	if (out->has_tip && !git_oid_equal(&out->tip, &out->local) &&
	    public_is_ours(registry, &out->tip, ERROR_IGNORED) <= 0) {
		out->has_tip = out->is_local;
		out->tip = out->local;
	}
}

int public_commit(git_oid *out, struct registry *registry, const git_oid *parent,
		  const git_oid *other, struct error *err)
{
	struct public_tree wanted = { .repo = registry->repo, .names = jv_object() };
	struct public_tree held = { .repo = registry->repo, .names = jv_object() };
	git_tree *root = NULL;
	int got = -1;

	if ((!parent || layout_open(&root, registry->repo, parent, PUBLIC_BRANCH, err) == 0) &&
	    gather(&held, root, err) == 0 && gather(&wanted, registry->root, err) == 0)
		got = commit(out, &wanted, &held, parent, other, &registry->branch.tip, err);
	git_tree_free(root);
	release_public_tree(&held);
	release_public_tree(&wanted);
	return got;
}

int public_update(struct registry *registry, const git_oid *other, struct error *err)
{
	struct branch branch;
	git_oid made;

	public_read(&branch, registry);

	int got = public_commit(&made, registry, branch.has_tip ? &branch.tip : NULL, other, err);

	return got > 0 ? branch_move(registry->repo, &branch, &made, err) : got;
}

/* Whether all that one tree holds is in another. */
static bool lies_within(git_repository *git, const git_oid *part_id, const git_oid *whole_id)
{
	git_tree *part = NULL, *whole = NULL;

	if (git_oid_equal(part_id, whole_id))
		return true;

	bool within = git_tree_lookup(&part, git, part_id) == 0 &&
		      git_tree_lookup(&whole, git, whole_id) == 0;

	for (size_t i = 0; within && i < git_tree_entrycount(part); i++) {
		const git_tree_entry *entry = git_tree_entry_byindex(part, i);
		const git_tree_entry *other =
			git_tree_entry_byname(whole, git_tree_entry_name(entry));

		within = other &&
			 lies_within(git, git_tree_entry_id(entry), git_tree_entry_id(other));
	}
	git_tree_free(whole);
	git_tree_free(part);
	return within;
}

static int hide_sent(git_revwalk *walk, const git_oid *theirs, bool anywhere)
{
	if (anywhere && (git_revwalk_hide_glob(walk, INCOMING_REFS "*/public") < 0 ||
			 git_revwalk_hide_glob(walk, "refs/remotes/*/" PUBLIC_BRANCH) < 0))
		return -1;
	return theirs ? git_revwalk_hide(walk, theirs) : 0;
}

int public_withdraws(struct registry *registry, const git_oid *tip, const git_oid *theirs,
		     bool anywhere, struct error *err)
{
	struct public_tree wanted = { .repo = registry->repo, .names = jv_object() };
	git_repository *git = registry->repo->git;
	git_revwalk *unsent = NULL;
	git_oid now, id;
	int got = 0;

	if (gather(&wanted, registry->root, err) < 0 ||
	    edits_apply(&now, &wanted.edits, wanted.repo, NULL, err) < 0)
		got = -1;
	else if (git_revwalk_new(&unsent, git) < 0 || git_revwalk_push(unsent, tip) < 0 ||
		 hide_sent(unsent, theirs, anywhere) < 0)
		got = git_failure(err, "cannot read " PUBLIC_BRANCH);
	for (int code; got == 0 && (code = git_revwalk_next(&id, unsent)) != GIT_ITEROVER;) {
		git_commit *found = NULL;

		if (code < 0 || git_commit_lookup(&found, git, &id) < 0)
			got = git_failure(err, "cannot read " PUBLIC_BRANCH);
		else
			got = !lies_within(git, git_commit_tree_id(found), &now);
		git_commit_free(found);
	}
	git_revwalk_free(unsent);
	release_public_tree(&wanted);
	return got;
}

int public_is_ours(struct registry *registry, const git_oid *commit, struct error *err)
{
	git_repository *git = registry->repo->git;
	const git_oid *tip = &registry->branch.tip;
	git_oid id = *commit;
	git_commit *found;
	bool named = false, more = true;

	/* Commits that people have added on top, for a README perhaps, name none. */
	while (!named && more) {
		if (git_commit_lookup(&found, git, &id) < 0)
			return git_failure(err, "cannot read its " PUBLIC_BRANCH);

		const char *trailer = strstr(git_commit_message(found), TRAILER);

		named = trailer &&
			git_oid_fromstrn(&id, trailer + strlen(TRAILER), GIT_OID_HEXSZ) == 0;
		more = git_commit_parentcount(found) > 0;
		if (!named && more)
			id = *git_commit_parent_id(found, 0);
		git_commit_free(found);
	}
	return named && registry->branch.has_tip &&
	       (git_oid_equal(tip, &id) || git_graph_descendant_of(git, tip, &id) == 1);
}
