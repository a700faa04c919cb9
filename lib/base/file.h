#ifndef BASE_FILE_H
#define BASE_FILE_H
#include "base/json.h"

/* Paths. Each returns a new string for the caller to free. */
char *path_join(const char *directory, const char *name);
/* Resolves a relative path against `directory`. An absolute path is unchanged. */
char *path_from(const char *directory, const char *path);
char *path_directory(const char *path);
/* The path without ".", "a/..", and slashes that are doubled or at either end. */
char *path_normalize(const char *path);
/* The last part of the path. It points into `path`. */
const char *path_name(const char *path);

bool file_exists(const char *path);
bool file_exists_in(const char *directory, const char *name);
bool file_is_directory(const char *path);
bool file_is_regular(const char *path);

/* These return a descriptor. */
int file_open(const char *path, struct error *err);
/* A file in $TMPDIR that has no name and vanishes when it is closed. */
int file_scratch(struct error *err);

/* Appends the whole file to out. One longer than `limit` bytes is refused. */
int file_read(struct buf *out, const char *path, size_t limit, struct error *err);
/* Reads a file that holds one JSON object. */
int file_read_json(jv *out, const char *path, struct error *err);
/* Hands what is left of fd to `take`, piece by piece. `name` is for messages. */
int file_read_chunks(int fd, const char *name, int (*take)(void *, struct span, struct error *),
		     void *context, struct error *err);
int file_write_all(int fd, const char *name, struct span bytes, struct error *err);
/* A file that is not there counts as removed. */
int file_remove(const char *path, struct error *err);
int file_rename(const char *from, const char *to, struct error *err);

/* Makes the directory and its parents. */
int directory_make(const char *path, struct error *err);
/* Calls `visit` with each name in the directory, in no set order, until one call fails. */
int directory_each(const char *path, int (*visit)(void *, const char *, struct error *),
		   void *context, struct error *err);
/* The directory's names, sorted; none if it cannot be read. */
jv directory_names(const char *path);
bool directory_has_entries(const char *path);
/* Those of the directory's names that end in `suffix`, without it. */
jv directory_stems(const char *path, const char *suffix);
/* Removes a file, or a directory with all that is in it. Follows no link. */
int directory_remove(const char *path, struct error *err);

/* Opens `path`, creating it, and takes a lock that dies with the process. Returns the
 * descriptor. Unless `wait`, a lock that another process holds fails with EAGAIN. */
int file_lock(const char *path, bool wait, struct error *err);
/* Whether another process holds that lock; *pid is 0 where the holder is not known. */
bool file_lock_holder(long *pid, const char *path);
#endif
