#ifndef BASE_STREAM_H
#define BASE_STREAM_H
#include "base/json.h"

/* A source of records, which are JSON objects. A stage reads one stream and is itself a stream: it
 * embeds this struct as its first member, and does not free its input, which must outlive it. */
struct stream {
	int (*next)(jv *out, struct stream *self, struct error *err);
	void (*release)(struct stream *self); /* optional: frees all but the struct itself */
	/* Optional: whether `next` would answer without waiting for another process. */
	bool (*ready)(const struct stream *self);

	/* Where the last record came from; NULL and 0 if that is not known. */
	const char *name;
	int64_t line;
	bool torn; /* `next` failed because the input ended inside a record */
};

/* Returns 1 and a record for the caller to free, or 0 at the end. */
int stream_next(jv *out, struct stream *stream, struct error *err);
/* Calls `visit` with each record, until one call returns other than 0, and returns that. */
typedef int stream_visitor(void *context, jv record, struct error *err);
int stream_each(struct stream *stream, stream_visitor *visit, void *context, struct error *err);
bool stream_ready(const struct stream *stream);
/* The place of the last record, as text for a record's `origin`. */
jv stream_origin(const struct stream *stream);
/* Puts the place of the last record before the error's message. Always -1. */
int stream_blame(const struct stream *stream, struct error *err);
void stream_free(struct stream *stream);

/* JSON Lines from a descriptor, which it closes. Skips a byte-order mark and blank lines.
 * `flags` are json_parse's; `name` is for messages. */
struct stream *stream_of_lines(int fd, const char *name, unsigned flags);
/* Records that another stage wrote to standard input. */
struct stream *stream_of_stdin(void);
struct stream *stream_of_list(owned_jv list);
#endif
