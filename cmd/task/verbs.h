#ifndef TASK_VERBS_H
#define TASK_VERBS_H
#include "cli/registry.h"

/* The verbs of `assay task` that are its own. Each is like a main(). */
int cli_task_init(int argc, char **argv);
int cli_task_validate(int argc, char **argv);
int cli_task_push(int argc, char **argv);
int cli_task_sync(int argc, char **argv);
int cli_task_pull(int argc, char **argv);
int cli_task_info(int argc, char **argv);

/*
 * Returns what there is to say of the task in the folder: a list of {level, message, hint}, where
 * the level is "error", "warning" or "info". Sets *task to its keys, or to absent after an error.
 */
jv cli_task_findings(jv *task, const char *folder);
/* Sets *out to the keys of a task that is fit for the registry. Unless `thorough`, it need only
 * be readable and self-contained. */
int cli_task_check(jv *out, const char *folder, bool thorough, struct error *err);
/* Pushes a folder that has passed that check, as registry_push does, and says which of its files
 * are left out. */
int cli_task_store(jv *out, struct cli_registry *use, const char *name, const char *version,
		   const char *folder, struct error *err);
/* Borrows entry, and writes its files to `to`. If `force`, a task that is there makes way. */
int cli_task_export(struct cli_registry *use, jv entry, const char *to, bool force,
		    struct error *err);
#endif
