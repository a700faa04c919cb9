#ifndef BASE_SHELF_H
#define BASE_SHELF_H
#include "base/writer.h"

/*
 * Records by index, kept in a temporary file at twelve bytes of memory each. It is how a stage
 * counts, sorts or comes back to its records without holding them.
 */
struct shelf;

int shelf_new(struct shelf **out, struct error *err);
/* Borrows record. A second one at the same index replaces the first. */
int shelf_put(struct shelf *shelf, int64_t index, jv record, struct error *err);
/* Puts it after the highest index so far. */
int shelf_append(struct shelf *shelf, jv record, struct error *err);
bool shelf_has(const struct shelf *shelf, int64_t index);
/* The bytes of the record's line. */
size_t shelf_size(const struct shelf *shelf, int64_t index);
/* One more than the highest index. */
int64_t shelf_end(const struct shelf *shelf);
int64_t shelf_count(const struct shelf *shelf);
/* The index must be there. */
int shelf_get(jv *out, struct shelf *shelf, int64_t index, struct error *err);
/* Lends that record as a line of JSON, until the shelf is next used. */
int shelf_line(struct span *out, struct shelf *shelf, int64_t index, struct error *err);
/* Writes every record as a line, in index order. */
int shelf_write(struct shelf *shelf, struct writer *to, struct error *err);
/* The same, as a whole durable file. */
int shelf_save(struct shelf *shelf, const char *path, struct error *err);
void shelf_free(struct shelf *shelf);
#endif
