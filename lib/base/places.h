#ifndef BASE_PLACES_H
#define BASE_PLACES_H
#include "base/error.h"

/* Where assay's own files are. The caller frees each result. */

/* `name` in the directory of the running program. */
char *place_beside_program(const char *name);
/* `name` among the files installed with the programs: ../share/assay, seen from them. */
char *place_in_share(const char *name);
/* The cache itself, which need not exist. */
char *place_cache_root(void);
/* The cache's folder `name`, made if need be: under $ASSAY_CACHE, or the user's cache. */
int place_in_cache(char **out, const char *name, struct error *err);
/* The path of `name` in that folder of the cache. */
int place_in_cache_folder(char **out, const char *folder, const char *name, struct error *err);

/* The file by which backups, and task folders, know a cache and leave it out. */
#define PLACE_CACHE_TAG "CACHEDIR.TAG"
#endif
