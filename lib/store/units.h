#ifndef STORE_UNITS_H
#define STORE_UNITS_H
#include "store/layout.h"

/* A registry's tree as the things that are compared and merged whole: versions, sets and the marks
 * of what is published. It is an object from each one's path to its state: a letter, then the id of
 * a git object. A deleted version keeps the path that it had. */
#define UNIT_VERSION 'v'
#define UNIT_DELETED 'd'
#define UNIT_FILE 'f'

/* Reads a commit's tree, or only `org`'s part of it unless that is NULL. It may be a stranger's:
 * what does not fit the layout is refused by name. Messages call it `shown`. */
int units_read(jv *out, struct repo *repo, const git_oid *commit, const char *org,
	       const char *shown, struct error *err);
/* Checks the names and sizes of each version's files, unless `known` has that version too. */
int units_check(struct repo *repo, jv units, jv known, const char *shown, struct error *err);
/* Whether two states, either of which may be NULL, give one version two contents. */
bool units_differ(const char *a, const char *b);
/* "task acme/x@1.0.0" or "task set acme/y", as a string. */
jv units_name(const char *path);
/* Stores them as a registry's tree, without the marks of names that are gone. */
int units_write(git_oid *out, struct repo *repo, jv units, struct error *err);
#endif
