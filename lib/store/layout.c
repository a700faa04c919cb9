#include "store/layout.h"

#include <stdlib.h>
#include <string.h>

static const struct {
	const char *noun, *command, *folder;
} kinds[KINDS] = {
	[REGISTRY_TASK] = { "task", "task", "tasks" },
	[REGISTRY_DATASET] = { "dataset", "dataset", "datasets" },
	[REGISTRY_SET] = { "task set", "task-set", "task-sets" },
};

const char *registry_noun(enum registry_kind kind)
{
	return kinds[kind].noun;
}

const char *registry_command(enum registry_kind kind)
{
	return kinds[kind].command;
}

const char *layout_folder(enum registry_kind kind)
{
	return kinds[kind].folder;
}

char *layout_path(enum registry_kind kind, struct ref ref)
{
	const char *joint = *ref.version ? "/" : "";

	return xformat("%s/%s/%s%s%s", ref.org, kinds[kind].folder, ref.name,
		       kind == REGISTRY_SET ? SET_SUFFIX : joint, ref.version);
}

char *layout_mark(enum registry_kind kind, struct ref ref)
{
	return xformat("%s/" PUBLIC_FOLDER "/%s/%s", ref.org, kinds[kind].folder, ref.name);
}

char *layout_tombstone(enum registry_kind kind, struct ref ref)
{
	return xformat("%s/" DELETED_FOLDER "/%s/%s/%s", ref.org, kinds[kind].folder, ref.name,
		       ref.version);
}

git_oid layout_tombstone_id(const git_oid *tree)
{
	const char *text = git_oid_tostr_s(tree);
	git_oid id = { { 0 } };

	git_odb_hash(&id, text, strlen(text), GIT_OBJECT_BLOB);
	return id;
}

jv layout_names(const git_tree *tree, const char *suffix)
{
	jv names = jv_array();

	for (size_t i = 0; tree && i < git_tree_entrycount(tree); i++) {
		const char *file = git_tree_entry_name(git_tree_entry_byindex(tree, i));

		if (!text_ends(file, suffix))
			continue;

		jv name = json_from_span((struct span){ file, strlen(file) - strlen(suffix) });

		if (name_check("name", json_text(name), ERROR_IGNORED) == 0)
			json_append(&names, jv_copy(name));
		jv_free(name);
	}
	return names;
}

int layout_open(git_tree **out, struct repo *repo, const git_oid *commit, const char *shown,
		struct error *err)
{
	char id[GIT_OID_HEXSZ + 1];
	jv about;

	if (repo_read_json(&about, repo, git_oid_tostr(id, sizeof(id), commit), FORMAT_FILE, err) <
	    0)
		return error_prefix(err, "%s", shown);

	long long format = json_get_count(about, "format");

	jv_free(about);
	if (format > REGISTRY_FORMAT) {
		error_format(err, "%s has format %lld, and this assay reads up to %d", shown,
			     format, REGISTRY_FORMAT);
		return error_hint(err, "upgrade assay");
	}
	if (format < 1) {
		error_format(err, "%s is no registry: it has no " FORMAT_FILE " with a format",
			     shown);
		return error_hint(err,
				  "'git log " REGISTRY_BRANCH "' shows the registry's commits");
	}
	return repo_commit_tree(out, repo, commit, err);
}

int layout_open_kind(git_tree **names, git_tree **marks, struct repo *repo, const git_tree *root,
		     enum registry_kind kind, const char *org, struct error *err)
{
	char *names_path = xformat("%s/%s", org, kinds[kind].folder);
	char *marks_path = xformat("%s/" PUBLIC_FOLDER "/%s", org, kinds[kind].folder);
	int result = repo_tree_at(names, repo, root, names_path, err);

	if (result == 0)
		result = repo_tree_at(marks, repo, root, marks_path, err);
	free(marks_path);
	free(names_path);
	return result;
}

static git_tree_update *add_edit(struct edits *edits)
{
	edits->list = xgrow(edits->list, &edits->capacity, edits->count, sizeof(*edits->list));
	return &edits->list[edits->count++];
}

void edits_put(struct edits *edits, char *path, const git_oid *id, git_filemode_t mode)
{
	*add_edit(edits) = (git_tree_update){
		.action = GIT_TREE_UPDATE_UPSERT, .id = *id, .filemode = mode, .path = path
	};
}

void edits_remove(struct edits *edits, char *path)
{
	*add_edit(edits) = (git_tree_update){ .action = GIT_TREE_UPDATE_REMOVE, .path = path };
}

int edits_put_text(struct edits *edits, struct repo *repo, char *path, struct span text,
		   struct error *err)
{
	git_oid id;

	if (git_blob_create_from_buffer(&id, repo->git, text.data, text.len) < 0) {
		git_failure_format(err, "cannot store '%s' in git", path);
		free(path);
		return -1;
	}
	edits_put(edits, path, &id, GIT_FILEMODE_BLOB);
	return 0;
}

int edits_apply(git_oid *out, struct edits *edits, struct repo *repo, git_tree *base,
		struct error *err)
{
	char *format = xformat("{\"format\": %d}\n", REGISTRY_FORMAT);
	int result =
		base ? 0 : edits_put_text(edits, repo, xstrdup(FORMAT_FILE), span_of(format), err);

	free(format);
	if (result == 0 &&
	    git_tree_create_updated(out, repo->git, base, edits->count, edits->list) < 0)
		result = git_failure(err, "cannot store the registry in git");
	return result;
}

void edits_release(struct edits *edits)
{
	for (size_t i = 0; i < edits->count; i++)
		free((char *)edits->list[i].path);
	free(edits->list);
}

jv registry_entry(const struct ref *ref, bool is_public, const char *from)
{
	return JSON_OBJECT({ "ref", ref_text(ref) }, { "org", jv_string(ref->org) },
			   { "name", jv_string(ref->name) },
			   { "version", json_from_text(*ref->version ? ref->version : NULL) },
			   { "is_public", jv_bool(is_public) }, { "from", jv_string(from) });
}
