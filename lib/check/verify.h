#ifndef CHECK_VERIFY_H
#define CHECK_VERIFY_H
#include "store/repo.h"

/*
 * Works a run's figures out again from its tasks, rows and replies, without a call or a program.
 * `run` is a summary. Returns 1 if all agree, and sets *out to what was
 * checked: the counts that assay-verify(1) lists. Returns 0 if something differs,
 * and err then names the first such thing. Fails only if this machine could not do the work.
 */
int verify_run(jv *out, struct repo *repo, jv run, struct error *err);
#endif
