/* Publishing and unpublishing names. However many there are, it is one commit. */
#include <string.h>

#include "spec/credentials.h"
#include "spec/task.h"
#include "store/change.h"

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
static int plan(jv *entries, jv *changed, struct change *change, const char *reference,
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
	struct change change = {
		.registry = registry, .kind = kind, .reason = reason, .entry = jv_invalid()
	};
	jv entries = jv_array(), changed = jv_object();
	struct buf subject = BUF_INIT;
	int result = registry_lock(registry, err);

	for (; result == 0 && *references; references++)
		result = plan(&entries, &changed, &change, *references, is_public, err);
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
