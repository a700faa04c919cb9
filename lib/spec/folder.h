#ifndef SPEC_FOLDER_H
#define SPEC_FOLDER_H
#include "base/digest.h"

/* A task's folder: its files, without .git, run directories, caches and a top-level .env. */

/* Calls `visit` with each file's path below root, its whole path and whether it is executable.
 * A link counts as the file it leads to, which must be inside root. Enforces the limits. */
typedef int folder_visitor(void *context, const char *relative, const char *path, bool executable,
			   struct error *err);
int folder_each(const char *root, folder_visitor *visit, void *context, struct error *err);
/* For the _except functions, `omitted` is an object whose keys are paths below root to pass
 * over. */
int folder_each_except(const char *root, jv omitted, folder_visitor *visit, void *context,
		       struct error *err);
/* Such an object of all the files, which are neither read nor checked. It is cut short for a folder
 * that is far past the limits. */
jv folder_paths(const char *root);
/* Whether the folder is a copy that assay keeps, in a run or in the cache. */
bool folder_is_stored(const char *root);

/* Copies the files to the new directory `to`, which appears whole or not at all. */
int folder_copy(const char *root, const char *to, struct error *err);

/* Puts the folder in the cache, under its digest. */
int folder_cache(struct digest *out, const char *root, struct error *err);
int folder_cache_except(struct digest *out, const char *root, jv omitted, struct error *err);
/* Sets *out to the cached folder's path. Fails if it is not there. */
int folder_cached(char **out, const char *digest, struct error *err);

/* Sets *out to root/relative. Fails if that would lie outside root. */
int folder_inside(char **out, const char *root, const char *relative, struct error *err);

/* The files by which a run directory is known. */
#define RUN_META_FILE "run_meta.json"
#define RUN_PREDICT_LOCK ".predict.lock"
#define RUN_SCORE_LOCK ".score.lock"
#endif
