/* Changes to the registry. Each is made under the writers' lock, and is one move of the branch. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "spec/credentials.h"
#include "spec/folder.h"
#include "spec/task.h"
#include "spec/task_set.h"
#include "store/layout.h"
#include "store/tree.h"

#define MOST_NAMED 5

/* One change to the registry, while it is being made. */
struct change {
	struct registry *registry;
	enum registry_kind kind;
	struct ref ref;
	struct edits edits;
	const char *verb;    /* starts the commit's subject */
	const char *subject; /* or takes its place */
	const char *reason;
	jv entry; /* for a change that leaves none */
};

static int check_writable(const struct registry *registry, struct error *err)
{
	if (!registry->repo) {
		error_format(
			err,
			"this directory is not in a git repository, where the registry is kept");
		return error_hint(err, "run 'git init', or pass --repo DIR");
	}
	if (registry->past) {
		error_format(err, "an earlier state of the registry cannot be changed");
		return error_hint(err, "leave --at out");
	}
	if (strcmp(registry->org, CATALOGUE_ORG) == 0) {
		error_format(err, "the org '" CATALOGUE_ORG "' is that of the built-in tasks");
		return error_hint(err, "name your own: git config assay.org NAME");
	}
	return 0;
}

int registry_lock(struct registry *registry, struct error *err)
{
	if (registry->lock >= 0)
		return 0;
	if (check_writable(registry, err) < 0 ||
	    branch_check(registry->repo, REGISTRY_BRANCH, err) < 0 ||
	    branch_check(registry->repo, PUBLIC_BRANCH, err) < 0)
		return -1;
	registry->lock = branch_lock(registry->repo, err);
	if (registry->lock < 0)
		return -1;
	shared_begin(registry->repo);
	return registry_refresh(registry, err);
}

static int parse_own(struct ref *out, const struct registry *registry, const char *reference,
		     struct error *err)
{
	if (ref_parse(out, reference, err) < 0)
		return -1;
	if (*out->org && strcmp(out->org, registry->org) != 0) {
		error_format(err, "'%s/%s' is not in your org, '%s', so you cannot change it",
			     out->org, out->name, registry->org);
		return error_hint(err,
				  "if that org is yours, pass --org or set 'git config assay.org'");
	}
	snprintf(out->org, sizeof(out->org), "%s", registry->org);
	return 0;
}

int registry_get_own(jv *out, struct registry *registry, enum registry_kind kind,
		     const char *reference, struct error *err)
{
	struct ref ref;

	if (parse_own(&ref, registry, reference, err) < 0 || check_writable(registry, err) < 0)
		return -1;
	return registry_require(out, registry, kind, &ref, err);
}

/* Whether the registry has something at the path, and then its id. Frees path. */
static bool holds(git_oid *id, const struct registry *registry, char *path)
{
	git_tree_entry *entry = NULL;
	bool found = registry->root && git_tree_entry_bypath(&entry, registry->root, path) == 0;

	if (found && id)
		*id = *git_tree_entry_id(entry);
	git_tree_entry_free(entry);
	free(path);
	return found;
}

static int commit(struct change *change, struct error *err)
{
	struct registry *registry = change->registry;
	struct buf message = BUF_INIT;
	jv name = ref_text(&change->ref);
	git_oid tree, made;
	int result = 0;

	if (change->subject)
		buf_format(&message, "%s\n", change->subject);
	else
		buf_format(&message, "%s %s %s\n", change->verb, registry_noun(change->kind),
			   json_text(name));
	if (change->reason)
		buf_format(&message, "\n%s\n", change->reason);

	const char *variable = credentials_in(span_of_buf(&message));

	if (variable)
		result = credentials_refuse(err, variable, "the commit's message");
	else if (edits_apply(&tree, &change->edits, registry->repo, registry->root, err) < 0 ||
		 branch_commit(&made, registry->repo, &registry->branch, NULL, &tree,
			       buf_text(&message), err) < 0 ||
		 registry_refresh(registry, err) < 0)
		result = -1;
	jv_free(name);
	buf_release(&message);
	return result;
}

/* assay/public is updated even without edits, since an earlier writer may have been killed between
 * moving the two branches. */
static int change_commit(struct change *change, struct error *err)
{
	if (change->edits.count && commit(change, err) < 0)
		return -1;
	return public_update(change->registry, NULL, err);
}

/* Commits the change unless `result` is a failure, and releases it. */
static int finish_change(jv *out, struct change *change, int result, struct error *err)
{
	bool changed = change->edits.count;

	if (result < 0 || change_commit(change, err) < 0 ||
	    (!jv_is_valid(change->entry) && registry_require(&change->entry, change->registry,
							     change->kind, &change->ref, err) < 0))
		result = -1;
	else
		json_set(&change->entry, "changed", jv_bool(changed));
	edits_release(&change->edits);
	registry_unlock(change->registry);
	return json_return(out, change->entry, result);
}

static int name_change(struct change *change, const char *name, const char *version,
		       struct error *err)
{
	char *what = xformat("%s name", registry_noun(change->kind));
	int result = name_check(what, name, err);

	free(what);
	if (result < 0 || (version && version_check(version, err) < 0))
		return -1;
	change->ref = ref_make(change->registry->org, name, version ? version : "");
	return check_writable(change->registry, err);
}

static int add_file(void *tree, const char *relative, const char *path, bool executable,
		    struct error *err)
{
	return tree_add_file(tree, relative, path, executable, err);
}

static int store_folder(git_oid *out, struct repo *repo, const char *folder, jv omitted,
			struct error *err)
{
	struct tree *tree = tree_new(repo);
	/* What is pushed must be what others accept. */
	bool failed = folder_each_except(folder, omitted, add_file, tree, err) < 0 ||
		      tree_write(out, tree, err) < 0 || tree_check(repo, out, folder, err) < 0;

	tree_free(tree);
	return failed ? -1 : 0;
}

static const char *difference_of(const git_diff_delta *delta)
{
	if (delta->status == GIT_DELTA_ADDED)
		return "new";
	if (delta->status == GIT_DELTA_DELETED)
		return "missing";
	return git_oid_equal(&delta->old_file.id, &delta->new_file.id) ? "executable bit"
								       : "changed";
}

/* Returns how many files two folders differ in, and appends a line on each of the first. The first
 * release pushed the `omitted` files too, so it is no difference that only `held` has one. */
static size_t list_differences(struct buf *out, git_repository *git, const git_oid *held,
			       const git_oid *pushed, jv omitted)
{
	git_tree *before = NULL, *after = NULL;
	git_diff *diff = NULL;
	bool is_read = git_tree_lookup(&before, git, held) == 0 &&
		       git_tree_lookup(&after, git, pushed) == 0 &&
		       git_diff_tree_to_tree(&diff, git, before, after, NULL) == 0;
	size_t count = !is_read;

	for (size_t i = 0; is_read && i < git_diff_num_deltas(diff); i++) {
		const git_diff_delta *delta = git_diff_get_delta(diff, i);

		if (!json_has(omitted, delta->old_file.path) && count++ < MOST_NAMED)
			buf_format(out, "\n  %.200s  (%s)", delta->new_file.path,
				   difference_of(delta));
	}
	if (count > MOST_NAMED)
		buf_format(out, "\n  and %zu more", count - MOST_NAMED);
	git_diff_free(diff);
	git_tree_free(after);
	git_tree_free(before);
	return count;
}

static int plan_push(struct change *change, const git_oid *tree, jv omitted, struct error *err)
{
	git_oid held, tombstone = layout_tombstone_id(tree);
	bool present = holds(&held, change->registry, layout_path(change->kind, change->ref));
	bool deleted = !present &&
		       holds(&held, change->registry, layout_tombstone(change->kind, change->ref));
	struct buf files = BUF_INIT;

	if (present ? list_differences(&files, change->registry->repo->git, &held, tree, omitted)
		    : deleted && !git_oid_equal(&held, &tombstone)) {
		error_format(
			err,
			"the %s %s/%s@%s %s with other content, and a version never changes%s%s",
			registry_noun(change->kind), change->ref.org, change->ref.name,
			change->ref.version, present ? "is there already" : "was once pushed",
			files.len ? ":" : "", buf_text(&files));
		buf_release(&files);
		return error_hint(err, "raise the version, and push again");
	}
	if (present && !git_oid_equal(&held, tree))
		warning("%s@%s was pushed with files that are now left out, and keeps them; push a "
			"higher version, and delete this one",
			change->ref.name, change->ref.version);
	if (deleted)
		edits_remove(&change->edits, layout_tombstone(change->kind, change->ref));
	if (!present)
		edits_put(&change->edits, layout_path(change->kind, change->ref), tree,
			  GIT_FILEMODE_TREE);
	change->verb = deleted ? "Restore" : "Push";
	return 0;
}

int registry_push(jv *out, struct registry *registry, enum registry_kind kind, const char *name,
		  const char *version, const char *folder, jv omitted, const char *reason,
		  struct error *err)
{
	struct change change = { .registry = registry, .kind = kind, .reason = reason };
	git_oid tree;
	bool failed = name_change(&change, name, version, err) < 0 ||
		      store_folder(&tree, registry->repo, folder, omitted, err) < 0 ||
		      registry_lock(registry, err) < 0 ||
		      plan_push(&change, &tree, omitted, err) < 0;

	return finish_change(out, &change, failed ? -1 : 0, err);
}

/* Sets the change's `ref` and `entry` to what is to be deleted, or else published or hidden. */
static int change_set_target(struct change *change, const char *reference, bool deletes,
			     struct error *err)
{
	if (parse_own(&change->ref, change->registry, reference, err) < 0 ||
	    check_writable(change->registry, err) < 0 ||
	    registry_require(&change->entry, change->registry, change->kind, &change->ref, err) < 0)
		return -1;
	if (change->kind == REGISTRY_SET || deletes == (*change->ref.version != '\0'))
		return 0;
	if (deletes) {
		error_format(err, "versions are deleted one at a time");
		return error_hint(err, "name one, as in '%s'",
				  json_get_text(change->entry, "ref", ""));
	}
	error_format(err, "visibility belongs to a name, with all its versions");
	return error_hint(err, "leave '@%s' out", change->ref.version);
}

int registry_check_target(struct registry *registry, enum registry_kind kind, const char *reference,
			  bool deletes, struct error *err)
{
	struct change change = { .registry = registry, .kind = kind };
	int result = change_set_target(&change, reference, deletes, err);

	jv_free(change.entry);
	return result;
}

static int plan_delete(struct change *change, struct error *err)
{
	struct registry *registry = change->registry;
	bool is_set = change->kind == REGISTRY_SET;
	jv versions = jv_invalid();

	if (!is_set && registry_versions(&versions, registry, change->kind, change->entry, err) < 0)
		return -1;
	/* Whatever is pushed under the name later starts private. */
	if (json_length(versions) <= 1 &&
	    holds(NULL, registry, layout_mark(change->kind, change->ref)))
		edits_remove(&change->edits, layout_mark(change->kind, change->ref));
	jv_free(versions);
	edits_remove(&change->edits, layout_path(change->kind, change->ref));
	return is_set ? 0
		      : edits_put_text(&change->edits, registry->repo,
				       layout_tombstone(change->kind, change->ref),
				       json_span(json_get(change->entry, "id")), err);
}

int registry_delete(jv *out, struct registry *registry, enum registry_kind kind,
		    const char *reference, const char *reason, struct error *err)
{
	struct change change = {
		.registry = registry, .kind = kind, .verb = "Delete", .reason = reason
	};
	bool failed = registry_lock(registry, err) < 0 ||
		      change_set_target(&change, reference, true, err) < 0 ||
		      plan_delete(&change, err) < 0;

	return finish_change(out, &change, failed ? -1 : 0, err);
}

static int plan_set(struct change *change, jv set, struct error *err)
{
	struct buf text = BUF_INIT;
	git_oid held, wanted;
	bool present = holds(&held, change->registry, layout_path(change->kind, change->ref));
	int result = 0;

	task_set_print(&text, set);
	change->verb = present ? "Replace" : "Create";

	const char *variable = credentials_in(span_of_buf(&text));

	if (variable)
		result = credentials_refuse(err, variable, "the task set");
	else if (git_odb_hash(&wanted, text.data, text.len, GIT_OBJECT_BLOB) < 0 || !present ||
		 !git_oid_equal(&held, &wanted))
		result = edits_put_text(&change->edits, change->registry->repo,
					layout_path(change->kind, change->ref), span_of_buf(&text),
					err);
	buf_release(&text);
	return result;
}

int registry_save_set(jv *out, struct registry *registry, jv set, const char *subject,
		      const char *reason, struct error *err)
{
	struct change change = {
		.registry = registry, .kind = REGISTRY_SET, .subject = subject, .reason = reason
	};
	bool failed = name_change(&change, json_get_text(set, "name", ""), NULL, err) < 0 ||
		      task_set_check_size(set, err) < 0 || registry_lock(registry, err) < 0 ||
		      plan_set(&change, set, err) < 0;

	return finish_change(out, &change, failed ? -1 : 0, err);
}

/* The files of a name that is about to be published. The first release pushed some that are now
 * left out or refused. */
struct inspection {
	git_repository *git;
	const struct ref *ref;
	bool is_task;
	struct error *err;
};

static int inspect_file(const char *folder, const git_tree_entry *entry, void *context)
{
	const struct inspection *self = context;
	const char *name = git_tree_entry_name(entry),
		   *below = folder + strcspn(folder, "/") + (*folder != '\0');
	int version = (int)strcspn(folder, "/");
	const char *variable = NULL;
	git_object *blob = NULL;

	if (self->is_task && *below && strcmp(name, TASK_FILE) == 0 &&
	    !text_starts(below, TASK_FILES_PREFIX))
		warning("%s@%.*s holds another task in '%s', which becomes public with it",
			self->ref->name, version, folder, below);
	if (git_tree_entry_type(entry) == GIT_OBJECT_BLOB && !credentials_are_none() &&
	    git_tree_entry_to_object(&blob, self->git, entry) == 0)
		variable = credentials_in(blob_span(blob));
	git_object_free(blob);
	if (!variable)
		return 0;
	error_format(self->err, "'%s%s' of %s@%.*s holds the value of %s, so it is not published",
		     below, name, self->ref->name, version, folder, variable);
	error_format_hint(self->err, "delete that version and push a higher one; whoever can read "
				     "this repository has the secret, so replace it");
	return GIT_EUSER;
}

static int inspect(const struct change *change, struct error *err)
{
	struct repo *repo = change->registry->repo;
	struct inspection self = { repo->git, &change->ref, change->kind == REGISTRY_TASK, err };
	const struct org_trees *trees;
	git_tree *versions = NULL;

	if (registry_org_trees(&trees, change->registry, change->ref.org, err) < 0 ||
	    repo_tree_at(&versions, repo, trees->names[change->kind], change->ref.name, err) < 0)
		return -1;

	int code = versions ? git_tree_walk(versions, GIT_TREEWALK_PRE, inspect_file, &self) : 0;

	if (code < 0 && code != GIT_EUSER)
		git_failure_format(err, "cannot read the versions of '%s'", change->ref.name);
	git_tree_free(versions);
	return code < 0 ? -1 : 0;
}

/* Adds the edit for one name, and its entry to *entries. *changed is the set of the names
 * edited. */
static int plan_visibility(jv *entries, jv *changed, struct change *change, const char *reference,
			   bool is_public, struct error *err)
{
	const struct ref *ref = &change->ref;

	json_replace(&change->entry, jv_invalid());
	if (change_set_target(change, reference, false, err) < 0)
		return -1;

	bool changes = !json_has(*changed, ref->name) &&
		       json_is_true(json_get(change->entry, "is_public")) != is_public;

	json_set(&change->entry, "is_public", jv_bool(is_public));
	json_set(&change->entry, "changed", jv_bool(changes));
	json_append(entries, jv_copy(change->entry));
	if (!changes)
		return 0;
	json_set(changed, ref->name, jv_true());
	if (is_public)
		return inspect(change, err) < 0
			       ? -1
			       : edits_put_text(&change->edits, change->registry->repo,
						layout_mark(change->kind, *ref), span_of(""), err);
	edits_remove(&change->edits, layout_mark(change->kind, *ref));
	return 0;
}

/* A line for each name, under one that counts them if there are several. */
static void add_subject(struct buf *out, const struct change *change, jv changed, bool is_public)
{
	const char *verb = is_public ? "Publish" : "Unpublish", *noun = registry_noun(change->kind);
	jv name, unused;

	if (json_length(changed) > 1)
		buf_format(out, "%s %d %ss\n", verb, json_length(changed), noun);
	json_each_member(changed, name, unused)
		buf_format(out, "%s%s %s %s/%s", out->len ? "\n" : "", verb, noun,
			   change->registry->org, json_text(name));
}

int registry_publish(jv *out, struct registry *registry, enum registry_kind kind,
		     const char *const *references, bool is_public, const char *reason,
		     struct error *err)
{
	struct change change = { .registry = registry, .kind = kind, .reason = reason };
	jv entries = jv_array(), changed = jv_object();
	struct buf subject = BUF_INIT;
	int result = registry_lock(registry, err);

	for (; result == 0 && *references; references++)
		result = plan_visibility(&entries, &changed, &change, *references, is_public, err);
	add_subject(&subject, &change, changed, is_public);
	change.subject = buf_text(&subject);
	if (result == 0)
		result = change_commit(&change, err);
	registry_unlock(registry);
	edits_release(&change.edits);
	buf_release(&subject);
	jv_free(change.entry);
	jv_free(changed);
	return json_return(out, entries, result);
}
