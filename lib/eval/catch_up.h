#ifndef EVAL_CATCH_UP_H
#define EVAL_CATCH_UP_H
#include "base/json.h"

/*
 * Brings a working directory up to date with the attempts at its run that were made elsewhere, so
 * that no reply is paid for again and an older attempt is not recorded over a newer. Where two
 * attempts answered one item, the reply of the commit that stands is kept. `repo_path` is as for
 * repo_open. The caller holds no lock on the directory.
 */
int catch_up(const char *repo_path, const char *directory, struct error *err);
/* Borrows commit, and notes that the directory has just been recorded as it. */
void catch_up_note_commit(const char *directory, jv commit);
#endif
