#ifndef BASE_SPOOL_H
#define BASE_SPOOL_H
#include "base/writer.h"

/*
 * Records by index, kept in a temporary file at twelve bytes of memory each. It is how a stage
 * counts, sorts or comes back to its records without holding them.
 */
struct spool;

int spool_new(struct spool **out, struct error *err);
/* Borrows record. A second one at the same index replaces the first. */
int spool_put(struct spool *spool, int64_t index, jv record, struct error *err);
/* Puts it after the highest index so far. */
int spool_append(struct spool *spool, jv record, struct error *err);
bool spool_has(const struct spool *spool, int64_t index);
/* The bytes of the record's line. */
size_t spool_size(const struct spool *spool, int64_t index);
/* One more than the highest index. */
int64_t spool_end(const struct spool *spool);
int64_t spool_count(const struct spool *spool);
/* The index must be there. */
int spool_get(jv *out, struct spool *spool, int64_t index, struct error *err);
/* Lends that record as a line of JSON, until the spool is next used. */
int spool_line(struct span *out, struct spool *spool, int64_t index, struct error *err);
/* Writes every record as a line, in index order. */
int spool_write(struct spool *spool, struct writer *to, struct error *err);
/* The same, as a whole durable file. */
int spool_save(struct spool *spool, const char *path, struct error *err);
void spool_free(struct spool *spool);
#endif
