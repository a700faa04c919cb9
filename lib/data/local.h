#ifndef DATA_LOCAL_H
#define DATA_LOCAL_H
#include "base/json.h"

/* Files of rows on this machine, pinned by their SHA-256. Such a file is {name, path, sha256}, with
 * what splits_choose says of it; `name` is what messages call it. */

/* Sets *out to a list of files: the one at `path`, which may be a pipe or "-", or else those of a
 * directory's config and split that `wanted` names, by that revision's rules. */
int local_pin(jv *out, const char *name, const char *path, jv wanted, int revision,
	      struct error *err);
/* Adds one file to such a list. `chosen` is from splits_choose, or absent. */
int local_add(jv *files, const char *name, const char *path, jv chosen, struct error *err);
/* The SHA-256 of the only file, or else of the list of them all with their settings. */
jv local_digest(jv files);
/* Returns a descriptor for the file. Fails if it has changed. */
int local_open(jv file, struct error *err);
#endif
