#ifndef STORE_DESCRIBE_H
#define STORE_DESCRIBE_H
#include "store/registry.h"

/* Entries of the registry as `info --json` prints them. */

/* The entry with `versions`, `resolution`, `method`, and its task.yaml's keys for readers:
 * `description`, `tags`, `source`, `license` and so on. One that reads a dataset which other orgs
 * cannot see has its source as `private_dataset`, and so does such a member of a set. */
int describe_task(jv *out, struct registry *registry, jv entry, struct error *err);

/*
 * The entry with `description`, `source`, `tags` and `members`. A member has `ref`, `notes`,
 * `publicly_runnable`, its `resolution` for the caller ("resolved", "no_verifier" or "not_found")
 * and the `version` that it resolves to, or null.
 */
int describe_set(jv *out, struct registry *registry, jv entry, struct error *err);

/* A list of all the tasks, or all the sets, that the caller can see, each described so. */
int describe_all(jv *out, struct registry *registry, enum registry_kind kind, struct error *err);

/* The keys of the set's stored file: {name, description, source, tags, members}. */
int describe_stored_set(jv *out, struct registry *registry, jv entry, struct error *err);
/* A list of {ref, reason, message}: what other orgs cannot run of a described set or task. */
jv describe_warnings(jv shown);
#endif
