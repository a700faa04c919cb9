#ifndef RUN_CATCH_UP_H
#define RUN_CATCH_UP_H
#include "base/json.h"

/*
 * Brings a working directory up to date with the attempts at its run that were made elsewhere, so
 * that no reply is paid for again and an older attempt is not recorded over a newer. Where two
 * attempts answered one item, the reply of the commit that stands is kept. `repo_path` is what
 * --repo gave, or NULL. The caller holds no lock on the directory.
 */
int catch_up(const char *repo_path, const char *directory, struct error *err);
#endif
