#ifndef EVAL_INTACT_H
#define EVAL_INTACT_H
#include "run/run.h"
#include "store/repo.h"

/* Checks on a run's directory that someone may have tidied or edited, before it is recorded. The
 * caller holds both of its locks. */

/* Returns 1 if the run has been recorded. The replies and judgements that its last commit has and
 * the directory lacks are then written there again, so that no later commit has fewer. */
int intact_restore(struct repo *repo, const struct run *run, struct error *err);
/* Returns 0 if the stored verdicts are those of just the stored replies, and 1 if some replies have
 * none. Fails, with no system_code, if a reply has been changed or removed since it was scored. */
int intact_check_scores(const struct run *run, struct error *err);
#endif
