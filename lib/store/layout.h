#ifndef STORE_LAYOUT_H
#define STORE_LAYOUT_H
/*
 * What the files of the registry share. Its tree is:
 *
 *   registry.json                          {"format": 1}
 *   ORG/tasks/NAME/VERSION/                and likewise datasets/
 *   ORG/task-sets/NAME.yaml
 *   ORG/public/KIND/NAME                   an empty file, for each name that is published
 *   ORG/deleted/KIND/NAME/VERSION          the id of the tree that the version had
 *
 * assay/public has the same layout, with only the published names and nothing of deleted/.
 */
#include "store/git.h"
#include "store/registry.h"

#define REGISTRY_FORMAT 1
#define REGISTRY_BRANCH "assay/registry"
#define PUBLIC_BRANCH "assay/public"
#define FORMAT_FILE "registry.json"
#define PUBLIC_FOLDER "public"
#define DELETED_FOLDER "deleted"
#define SET_SUFFIX ".yaml"
/* Followed by an org: its assay/public, as it was last fetched and checked. */
#define FETCHED_REFS "refs/assay/orgs/"
/* What was fetched, until it has been checked. */
#define INCOMING_REFS "refs/assay/incoming/"
#define KINDS (REGISTRY_SET + 1)

/* One org's part of the registry, or of what was fetched from it. Any tree may be NULL. */
struct org_trees {
	git_tree *names[KINDS], *published[KINDS];
	bool is_remote;
};

struct registry {
	struct repo *repo; /* NULL outside a repository */
	char org[MAX_NAME_BYTES + 1];
	git_tree *root;	  /* NULL before the first push */
	git_commit *past; /* what --at named */
	struct branch branch;
	int lock;
	/* The orgs that have been read, and the place of each among them. */
	struct org_trees *trees;
	size_t capacity;
	jv places;
};

/* "tasks", "datasets" or "task-sets". */
const char *layout_folder(enum registry_kind kind);
/* The path of a name's versions, of one version or of a set; of the file that marks a name as
 * published; and of a deleted version's tombstone. The caller frees these. */
char *layout_path(enum registry_kind kind, struct ref ref);
char *layout_mark(enum registry_kind kind, struct ref ref);
char *layout_tombstone(enum registry_kind kind, struct ref ref);
/* The id of the tombstone: the file that stands for a deleted version with that tree. */
git_oid layout_tombstone_id(const git_oid *tree);
/* The names in a tree, which may be NULL, that end in `suffix` and are valid without it. */
jv layout_names(const git_tree *tree, const char *suffix);
/* Sets *out to a commit's tree, if it is a registry that this assay can read. */
int layout_open(git_tree **out, struct repo *repo, const git_oid *commit, const char *shown,
		struct error *err);
/* Sets *names and *marks to an org's folders of that kind below `root`, or to NULL. */
int layout_open_kind(git_tree **names, git_tree **marks, struct repo *repo, const git_tree *root,
		     enum registry_kind kind, const char *org, struct error *err);

/* Reads the branch afresh. */
int registry_refresh(struct registry *registry, struct error *err);
void registry_unlock(struct registry *registry);
/* Sets *out to an org's trees, which are valid until the next call. */
int registry_org_trees(const struct org_trees **out, struct registry *registry, const char *org,
		       struct error *err);
/* The sorted list of the orgs that may have something to show. */
jv registry_orgs(struct registry *registry);
/* A new entry, without `id` or `path`. */
jv registry_entry(const struct ref *ref, bool is_public, const char *from);
/* Sets *out to the entry. Fails if there is none, saying what might have been meant. */
int registry_require(jv *out, struct registry *registry, enum registry_kind kind,
		     const struct ref *ref, struct error *err);

/* Changes to a tree. Starts zeroed. */
struct edits {
	git_tree_update *list;
	size_t count, capacity;
};

/* These take over path. Only what is there may be removed. */
void edits_put(struct edits *edits, char *path, const git_oid *id, git_filemode_t mode);
void edits_remove(struct edits *edits, char *path);
int edits_put_text(struct edits *edits, struct repo *repo, char *path, struct span text,
		   struct error *err);
/* Sets *out to `base` with the changes made. A NULL base stands for an empty registry. */
int edits_apply(git_oid *out, struct edits *edits, struct repo *repo, git_tree *base,
		struct error *err);
void edits_release(struct edits *edits);

/* Reads where assay/public stands. Origin's counts only if it was made from this registry. */
void public_read(struct branch *out, struct registry *registry);
/* Makes assay/public hold the public part of the registry, with `other`, if it is not NULL, joined
 * to its history. The caller holds the lock. */
int public_update(struct registry *registry, const git_oid *other, struct error *err);
/* Returns 1 and a commit of the registry's public part on those parents, which may be NULL; or 0 if
 * there is no `other`, and `parent` holds just that. No branch is moved. */
int public_commit(git_oid *out, struct registry *registry, const git_oid *parent,
		  const git_oid *other, struct error *err);
/* Returns 1 if an unsent commit up to `tip` holds what is no longer public. Those up to `theirs`,
 * which may be NULL, count as sent; and if `anywhere`, so do those that any remote has. */
int public_withdraws(struct registry *registry, const git_oid *tip, const git_oid *theirs,
		     bool anywhere, struct error *err);
/* Returns 1 if a commit of assay/public was made from this registry, as it is or was. */
int public_is_ours(struct registry *registry, const git_oid *commit, struct error *err);
#endif
