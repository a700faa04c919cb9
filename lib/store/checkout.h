#ifndef STORE_CHECKOUT_H
#define STORE_CHECKOUT_H
#include "base/json.h"

/*
 * The state of the user's working tree, as run_meta.json's `checkout`: {commit, dirty}. Only
 * tracked files count. A dirty tree also has `changes`, a digest that tells one set of edits from
 * another. It describes the repository around the current directory, or else the one that repo_open
 * finds for `repo_path`; null if that has no working tree either.
 */
jv checkout_describe(const char *repo_path);
#endif
