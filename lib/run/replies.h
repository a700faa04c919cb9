#ifndef RUN_REPLIES_H
#define RUN_REPLIES_H
#include "base/stream.h"

/* The files of a run directory that each hold one call's reply, or its error. */

#define REPLY_PREFIX "prediction_"
#define ERROR_PREFIX "error_"
#define JUDGEMENT_PREFIX "judgement_"

/* The caller frees it. */
char *reply_path(const char *directory, const char *prefix, int64_t index);
/* The index in a name such as prediction_12.json; -1 if the name is not of that form. */
int64_t reply_file_index(const char *name, const char *prefix);
bool reply_is_file(const char *name);

/* Of a reply, or a record that holds one. Their sum shows whether any was changed by accident. */
uint64_t reply_checksum(jv reply);

/* Borrows reply, which has an `index`, and stores it whole or not at all. */
int reply_save(const char *directory, jv reply, struct error *err);

/* Stores a reply that has just been paid for. Where this fails, the reply has been kept elsewhere
 * (see run/overflow.h), or its loss warned of; either way no more should be asked for. */
int reply_save_paid(const char *directory, jv reply, struct error *err);
/* How many replies are stored, errors aside. */
int64_t replies_count(const char *directory);

/* reply_save in steps, of which the second touches no JSON value. `draft` is as for writer_replace.
 */
struct reply_file {
	char *path;
	char *outdated; /* the item's error, which a reply replaces */
	struct buf line;
};

struct reply_file reply_file_of(const char *directory, jv reply);
int reply_file_store(const struct reply_file *file, const char *draft, struct error *err);
void reply_file_release(struct reply_file *file);

/* The stored replies in index order and, if `errors`, the errors of items that have no reply.
 * A file that was cut off counts as missing. */
int replies_open(struct stream **out, const char *directory, bool errors, struct error *err);
/* The stored errors alone. */
int errors_open(struct stream **out, const char *directory, struct error *err);
/* The same for the judges' replies: one record for each item that has any. */
int judgements_open(struct stream **out, const char *directory, struct error *err);

/* Sets disk space aside, so that replies in flight can be stored when the disk fills. */
int reserve_take(const char *directory, struct error *err);
void reserve_release(const char *directory);
#endif
