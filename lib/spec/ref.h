#ifndef SPEC_REF_H
#define SPEC_REF_H
#include "base/json.h"

#define MAX_NAME_BYTES 100
/* The org of the built-in tasks. */
#define CATALOGUE_ORG "assay"
/* The org of a caller who has none. */
#define DEFAULT_ORG "local"

/* `[org/]name[@version]`. A part that was left out, or the version `latest`, is empty. */
struct ref {
	char org[MAX_NAME_BYTES + 1], name[MAX_NAME_BYTES + 1], version[MAX_NAME_BYTES + 1];
};

/* Whether a task reference is a path, and so not for ref_parse. */
bool ref_is_path(const char *text);
int ref_parse(struct ref *out, const char *text, struct error *err);
/* A reference of those parts, which are not checked. */
struct ref ref_make(const char *org, const char *name, const char *version);
/* The reference in its plainest spelling, as a string. */
jv ref_text(const struct ref *ref);

/* Names that pass are safe in paths and branch names. `what` is "task name", "org" and so on. */
int name_check(const char *what, const char *name, struct error *err);
int version_check(const char *version, struct error *err);
/* Orders two valid versions as semver does, with a result like strcmp's. */
int version_compare(const char *a, const char *b);
/* The text with whatever a file or branch name cannot hold turned into '-'. The caller frees it. */
char *name_slug(const char *text);
#endif
