#ifndef BASE_SPOOL_H
#define BASE_SPOOL_H
#include "base/stream.h"
#include "base/writer.h"

/*
 * Records by index, kept in a temporary file at twelve bytes of memory each. It is how a stage
 * counts, sorts or comes back to its records without holding them.
 */
struct spool;

int spool_new(struct spool **out, struct error *err);
/* Stores a record. It replaces any earlier one at that index. */
int spool_put(struct spool *spool, int64_t index, jv record, struct error *err);
/* Stores a record after the highest index so far. */
int spool_append(struct spool *spool, jv record, struct error *err);
bool spool_has(const struct spool *spool, int64_t index);
/* The bytes of the record's line. */
size_t spool_size(const struct spool *spool, int64_t index);
/* One more than the highest index. */
int64_t spool_end(const struct spool *spool);
int64_t spool_count(const struct spool *spool);
/* Reads a record back. There must be one at that index. */
int spool_get(jv *out, struct spool *spool, int64_t index, struct error *err);
/* Sets *out to a record's line of JSON, valid until the spool is next used. */
int spool_line(struct span *out, struct spool *spool, int64_t index, struct error *err);
/* Calls `visit` with each record, in index order, until one call returns other than 0. */
int spool_each(struct spool *spool, stream_visitor *visit, void *context, struct error *err);
/* Writes every record as a line, in index order. */
int spool_write(struct spool *spool, struct writer *to, struct error *err);
/* Writes every record to a new file, in index order, and syncs it. */
int spool_save(struct spool *spool, const char *path, struct error *err);
void spool_free(struct spool *spool);
#endif
