#include "store/units.h"

#include <stdlib.h>
#include <string.h>

/* A few small trees that share their subtrees can name billions of paths. */
#define MOST_ENTRIES 2000000

enum area {
	LIVE,
	MARKS,
	TOMBSTONES,
};

/* Where in the layout a tree lies: which of its parts have been passed on the way down. */
struct layout_position {
	const char *org, *name;
	enum area area;
	int kind; /* negative until it is known */
};

struct unit_reader {
	struct repo *repo;
	const char *org, *shown;
	size_t entries;
	jv units;
};

static int kind_of(const char *folder)
{
	for (int kind = 0; kind < KINDS; kind++) {
		if (strcmp(folder, layout_folder(kind)) == 0)
			return kind;
	}
	return -1;
}

/* Takes over path. */
static int add_unit(struct unit_reader *self, char *path, const git_tree_entry *entry, char letter,
		    struct error *err)
{
	git_filemode_t mode = letter == UNIT_VERSION ? GIT_FILEMODE_TREE : GIT_FILEMODE_BLOB;
	int result = 0;

	if (git_tree_entry_filemode(entry) != mode)
		result = error_set(err, "it is no %s",
				   letter == UNIT_VERSION ? "folder" : "plain file");
	else if (json_has(self->units, path))
		result = error_set(err, "it is there twice");
	else
		json_set(&self->units, path,
			 jv_string_fmt("%c%s", letter, git_oid_tostr_s(git_tree_entry_id(entry))));
	free(path);
	return result;
}

static int add_set(struct unit_reader *self, const struct layout_position *at,
		   const git_tree_entry *entry, struct error *err)
{
	const char *file = git_tree_entry_name(entry);

	if (!text_ends(file, SET_SUFFIX) || at->area == TOMBSTONES)
		return error_set(err, "a registry has no such file");

	char *name = xformat("%.*s", (int)(strlen(file) - strlen(SET_SUFFIX)), file);
	int result = name_check("task set name", name, err);

	if (result == 0)
		result = add_unit(self, layout_path(REGISTRY_SET, ref_make(at->org, name, "")),
				  entry, UNIT_FILE, err);
	free(name);
	return result;
}

/* Returns 1 if the entry is a folder of the layout, and moves *at into it. */
static int step(struct layout_position *at, struct unit_reader *self, const git_tree_entry *entry,
		struct error *err)
{
	const char *name = git_tree_entry_name(entry);

	if (!at->org) {
		/* Files at the top, such as a README, belong to no org and are skipped. */
		if (self->org ? strcmp(name, self->org) != 0
			      : git_tree_entry_type(entry) != GIT_OBJECT_TREE)
			return 0;
		at->org = name;
		return name_check("org", name, err) < 0 ? -1 : 1;
	}
	if (at->kind < 0) {
		if (at->area == LIVE && strcmp(name, PUBLIC_FOLDER) == 0)
			at->area = MARKS;
		else if (at->area == LIVE && strcmp(name, DELETED_FOLDER) == 0)
			at->area = TOMBSTONES;
		else if ((at->kind = kind_of(name)) < 0)
			return error_set(err, "a registry has no such folder");
		return 1;
	}
	if (at->name) {
		if (version_check(name, err) < 0)
			return -1;
		return add_unit(self, layout_path(at->kind, ref_make(at->org, at->name, name)),
				entry, at->area == TOMBSTONES ? UNIT_DELETED : UNIT_VERSION, err);
	}
	if (at->kind == REGISTRY_SET && at->area != MARKS)
		return add_set(self, at, entry, err);
	if (name_check("name", name, err) < 0)
		return -1;
	if (at->area == MARKS)
		return add_unit(self, layout_mark(at->kind, ref_make(at->org, name, "")), entry,
				UNIT_FILE, err);
	at->name = name;
	return 1;
}

static int walk(struct unit_reader *self, const git_tree *tree, struct layout_position at,
		const char *below, struct error *err)
{
	int got = 0;

	for (size_t i = 0; got >= 0 && i < git_tree_entrycount(tree); i++) {
		const git_tree_entry *entry = git_tree_entry_byindex(tree, i);
		char *path =
			xformat("%s%s%s", below, *below ? "/" : "", git_tree_entry_name(entry));
		struct layout_position inside = at;
		git_tree *folder = NULL;

		if (++self->entries > MOST_ENTRIES)
			got = error_set(err, "that is past the limit of %d entries", MOST_ENTRIES);
		else
			got = step(&inside, self, entry, err);
		if (got > 0 &&
		    git_tree_lookup(&folder, self->repo->git, git_tree_entry_id(entry)) < 0)
			got = error_set(err, "it is no folder");
		if (got < 0) {
			error_format_prefix(err, "%s holds '%.160s'", self->shown, path);
			error_format_hint(err, "assay did not make this; ask whoever it came from");
		} else if (got) {
			got = walk(self, folder, inside, path, err);
		}
		git_tree_free(folder);
		free(path);
	}
	return got < 0 ? -1 : 0;
}

int units_read(jv *out, struct repo *repo, const git_oid *commit, const char *org,
	       const char *shown, struct error *err)
{
	git_tree *root;

	if (layout_open(&root, repo, commit, shown, err) < 0)
		return -1;

	struct unit_reader self = {
		.repo = repo, .org = org, .shown = shown, .units = jv_object()
	};
	int result = walk(&self, root, (struct layout_position){ .kind = -1 }, "", err);

	git_tree_free(root);
	return json_return(out, self.units, result);
}

jv units_name(const char *path)
{
	char *copy = xstrdup(path), *rest = copy;
	const char *org = strsep(&rest, "/"), *folder = strsep(&rest, "/"),
		   *name = strsep(&rest, "/");
	int kind = folder && name ? kind_of(folder) : -1;
	jv text = kind < 0 ? jv_string(path)
			   : jv_string_fmt("%s %s/%.*s%s%s", registry_noun(kind), org,
					   (int)strcspn(name, "."), name, rest ? "@" : "",
					   rest ? rest : "");

	free(copy);
	return text;
}

int units_check(struct repo *repo, jv units, jv known, const char *shown, struct error *err)
{
	jv checked = jv_object(), path, state;
	int result = 0;

	json_each_member(units, path, state) {
		if (result < 0 || *json_text(state) != UNIT_VERSION ||
		    json_equal(state, json_get_by(known, path)) ||
		    json_given(json_get_by(checked, state)))
			continue;

		jv name = units_name(json_text(path));
		git_oid id = oid_of(json_text(state) + 1);

		if (tree_check(repo, &id, json_text(name), err) < 0)
			result = error_prefix(err, "%s", shown);
		json_set(&checked, json_text(state), jv_true());
		jv_free(name);
	}
	jv_free(checked);
	return result;
}

static git_oid content_of(const char *state)
{
	git_oid id = oid_of(state + 1);

	return *state == UNIT_VERSION ? layout_tombstone_id(&id) : id;
}

bool units_differ(const char *a, const char *b)
{
	if (!a || !b || *a == UNIT_FILE || strcmp(a, b) == 0)
		return false;

	git_oid first = content_of(a), second = content_of(b);

	return !git_oid_equal(&first, &second);
}

/* The path with one of the org's own folders put in after the org. The caller frees it. */
static char *under(const char *folder, const char *path)
{
	int org = (int)strcspn(path, "/");

	return xformat("%.*s/%s%s", org, path, folder, path + org);
}

static bool is_mark(const char *path)
{
	return text_starts(path + strcspn(path, "/"), "/" PUBLIC_FOLDER "/");
}

/* Adds the mark of the name that a version or a set belongs to, if there is one. */
static void keep_mark(struct edits *edits, jv *marks, const char *path, char letter)
{
	char *mark = under(PUBLIC_FOLDER, path);

	*strrchr(mark, letter == UNIT_VERSION ? '/' : '.') = '\0';

	const char *state = json_get_text(*marks, mark, NULL);

	if (state) {
		git_oid id = oid_of(state + 1);

		edits_put(edits, xstrdup(mark), &id, GIT_FILEMODE_BLOB);
		json_set(marks, mark, jv_null());
	}
	free(mark);
}

int units_write(git_oid *out, struct repo *repo, jv units, struct error *err)
{
	struct edits edits = { .list = NULL };
	jv marks = jv_copy(units), key, state;

	json_each_member(units, key, state) {
		const char *path = json_text(key);
		char letter = *json_text(state);
		git_oid id = oid_of(json_text(state) + 1);

		if (letter == UNIT_DELETED) {
			edits_put(&edits, under(DELETED_FOLDER, path), &id, GIT_FILEMODE_BLOB);
		} else if (!is_mark(path)) {
			edits_put(&edits, xstrdup(path), &id,
				  letter == UNIT_VERSION ? GIT_FILEMODE_TREE : GIT_FILEMODE_BLOB);
			keep_mark(&edits, &marks, path, letter);
		}
	}

	int result = edits_apply(out, &edits, repo, NULL, err);

	edits_release(&edits);
	jv_free(marks);
	return result;
}
