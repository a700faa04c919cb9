#ifndef BASE_DIGEST_H
#define BASE_DIGEST_H
#include <sodium/crypto_hash_sha256.h>

#include "base/json.h"

/* A SHA-256 in lower-case hex. */
struct digest {
	char hex[2 * crypto_hash_sha256_BYTES + 1];
};

struct digest digest_of_bytes(struct span bytes);
/* Digests the value's canonical form. */
struct digest digest_of_json(jv value);
/* Digests what is left of fd. `name` is for messages. */
int digest_of_descriptor(struct digest *out, int fd, const char *name, struct error *err);
int digest_of_file(struct digest *out, const char *path, struct error *err);
/* Whether text has a digest's shape, and so is safe as a file name. NULL has not. */
bool digest_is_valid(const char *text);

/* A random UUID, as a string. */
jv random_uuid(void);
/* A random number from 0 up to 1. */
double random_fraction(void);
#endif
