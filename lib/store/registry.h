#ifndef STORE_REGISTRY_H
#define STORE_REGISTRY_H
#include "base/digest.h"
#include "spec/ref.h"

/*
 * The tasks, datasets and task sets that one org can see: its own, what other orgs have published,
 * and the built-in catalogue. Nothing here tells another org's private name from an absent one.
 *
 * An entry is one version, or one set: {ref, org, name, version, is_public, from}, where `from` is
 * "registry", "remote" or "catalogue". It also has `id`, its git object, or `path` in the
 * catalogue.
 */
struct registry;

enum registry_kind {
	REGISTRY_TASK,
	REGISTRY_DATASET,
	REGISTRY_SET, /* a file without versions, where the others are folders */
};

/* "task", "dataset" or "task set". */
const char *registry_noun(enum registry_kind kind);
/* The command that keeps that kind: "task", "dataset" or "task-set". */
const char *registry_command(enum registry_kind kind);

/* Each may be NULL. */
struct registry_options {
	const char *repo; /* its path; the default is $ASSAY_REPO or the enclosing one */
	const char *org;  /* the caller's */
	const char *at;	  /* a revision of the registry, which can then only be read */
};

/* Outside a repository there is only the catalogue, and writing is refused. */
int registry_open(struct registry **out, const struct registry_options *options, struct error *err);
const char *registry_org(const struct registry *registry);
void registry_free(struct registry *registry);

/* Returns 1 and the entry, or 0. Without a version the highest is meant; without an org the
 * caller's, and then the catalogue. */
int registry_find(jv *out, struct registry *registry, enum registry_kind kind,
		  const struct ref *ref, struct error *err);
/* Sets *out to the entry that `[org/]name[@version]` means. Fails, with advice, if there is
 * none. */
int registry_get(jv *out, struct registry *registry, enum registry_kind kind, const char *reference,
		 struct error *err);
/* Advice for when a name is not found in a shallow clone; NULL in any other. */
const char *registry_shallow_hint(const struct registry *registry);
/* Sets *out to a list with the highest version of each name, by org and name. */
int registry_list(jv *out, struct registry *registry, enum registry_kind kind, struct error *err);
/* Sets *out to all the versions of the entry's name, the highest first. */
int registry_versions(jv *out, struct registry *registry, enum registry_kind kind, jv entry,
		      struct error *err);

/* Returns 1 and appends one of the entry's files, or 0 if it has none of that name. For a set,
 * `file` is NULL. */
int registry_read(struct buf *out, struct registry *registry, jv entry, const char *file,
		  struct error *err);
/* Writes the entry's files to `to`, which must be new or empty, and appears whole or not at all. */
int registry_export(struct registry *registry, jv entry, const char *to, struct error *err);
/* Puts the entry's files in the cache, and sets *out to their digest. */
int registry_cache(struct digest *out, struct registry *registry, jv entry, struct error *err);

/*
 * Changes, to the caller's org only. Each is one commit, with `reason` (or NULL) as its body, and
 * brings assay/public up to date. Each sets *out to the entry with `changed` added, which is
 * false if there was nothing to do.
 */

/* Adds a folder as a version, without the files that are keys of `omitted`, which may be absent.
 * Other content under a version that there is, or was, is refused. */
int registry_push(jv *out, struct registry *registry, enum registry_kind kind, const char *name,
		  const char *version, const char *folder, jv omitted, const char *reason,
		  struct error *err);
/* Publishes or unpublishes the NULL-terminated names, with all their versions. *out is a list. */
int registry_publish(jv *out, struct registry *registry, enum registry_kind kind,
		     const char *const *references, bool is_public, const char *reason,
		     struct error *err);
/* Deletes a version, or a set. */
int registry_delete(jv *out, struct registry *registry, enum registry_kind kind,
		    const char *reference, const char *reason, struct error *err);
/* Creates or replaces a set, given its parsed keys. `subject` may be NULL. */
int registry_save_set(jv *out, struct registry *registry, jv set, const char *subject,
		      const char *reason, struct error *err);

/* Checks, without changing it, that the reference could be deleted or, unless `deletes`,
 * published. */
int registry_check_target(struct registry *registry, enum registry_kind kind, const char *reference,
			  bool deletes, struct error *err);
/* Sets *out to the entry that the reference means. Fails unless the caller may change it. */
int registry_get_own(jv *out, struct registry *registry, enum registry_kind kind,
		     const char *reference, struct error *err);
/* Keeps other writers out until the next change, so that it can rest on what is read now. */
int registry_lock(struct registry *registry, struct error *err);
#endif
