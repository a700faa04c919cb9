#ifndef BASE_WRITER_H
#define BASE_WRITER_H
#include "base/json.h"

/* Buffered output, to a descriptor or to a file that appears whole or not at all. */
struct writer;

/* The prefix of a draft: a temporary file that is renamed once it is whole. One that outlives its
 * process can be removed. */
#define WRITER_DRAFT_PREFIX ".assay-draft-"
/* A new path for a draft in the directory, for the caller to free. It is random, since containers
 * and machines that share a directory have the same process ids. */
char *writer_draft_path(const char *directory);

/* Writes to fd, which the caller closes. `name` is for messages. */
struct writer *writer_new(int fd, const char *name);
/* Starts a file that takes the place of `path` at writer_commit. A device, pipe or link
 * cannot be replaced, so it is written to. */
int writer_create(struct writer **out, const char *path, struct error *err);
/* The writer is passed as void * so that this can be file_read_chunks's callback. */
int writer_add(void *writer, struct span bytes, struct error *err);
/* Adds the record as one line. */
int writer_record(struct writer *writer, jv record, struct error *err);
int writer_flush(struct writer *writer, struct error *err);
/* Finishes a created file. If `durable`, its contents survive a loss of power too. */
int writer_commit(struct writer *writer, bool durable, struct error *err);
/* Drops whatever was not flushed or committed. */
void writer_free(struct writer *writer);

/* Writes a whole file at once. */
int writer_save(const char *path, struct span bytes, bool durable, struct error *err);
/* Writes `draft` and renames it to `path`, whatever is there. It allocates only on failure. */
int writer_replace(const char *path, const char *draft, struct span bytes, struct error *err);
/* Copies the file `from` to `to`, whose directory it makes. */
int writer_copy(const char *from, const char *to, struct error *err);
/* Saves the value durably, indented. */
int writer_save_json(const char *path, jv value, struct error *err);
#endif
