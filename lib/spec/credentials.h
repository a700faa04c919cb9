#ifndef SPEC_CREDENTIALS_H
#define SPEC_CREDENTIALS_H
#include <errno.h>

#include "base/json.h"

/*
 * The keys and secrets in this process's environment, which must never be committed: the values of
 * the variables that providers name, that --secret names, or that are named as secrets usually
 * are, and the passwords in the URLs of proxies and endpoints. A stand-in such as "none" or
 * "sk-no-key-required" is no secret.
 */

/* The `system_code` of an error that refuses a secret. */
#define ERROR_HOLDS_SECRET EKEYREJECTED

/* Reads the environment's secrets, with those that `secrets` names (the names or globs of --secret)
 * and those of any provider that has been loaded since the last call. */
void credentials_load(jv secrets);
/* Whether there is nothing to look for. */
bool credentials_are_none(void);
/* These return what to call a secret that is there, such as its variable, or NULL. They find it in
 * UTF-16 and in a JSON string too. A file may be gzipped; one that cannot be read holds none. */
const char *credentials_in(struct span bytes);
const char *credentials_in_file(const char *path);

/* Says that what the format names, such as "'t/rows.jsonl'", holds the variable's value. */
void credentials_format_refusal(struct error *err, const char *variable, const char *format, ...)
	PRINTF_LIKE(3, 4);
/* Calls credentials_format_refusal, and is always -1. */
#define credentials_refuse(...) (credentials_format_refusal(__VA_ARGS__), error_result())
#endif
