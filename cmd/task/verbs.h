#ifndef TASK_VERBS_H
#define TASK_VERBS_H
#include "registry/verb.h"

/* The verbs that only `assay task` has. */
int task_init_main(int argc, char **argv);
int task_validate_main(int argc, char **argv);
int task_push_main(int argc, char **argv);
int task_sync_main(int argc, char **argv);
int task_pull_main(int argc, char **argv);
int task_info_main(int argc, char **argv);

/*
 * Loads the task in the folder, and returns its findings: a list of {level, message, hint}, where
 * the level is "error", "warning" or "info". Sets *task to its keys, or to absent after an error.
 */
jv task_load_findings(jv *task, const char *folder);
/* Sets *out to the keys of a task that is fit for the registry. Unless `thorough`, it need only
 * be readable and self-contained. */
int task_check_for_push(jv *out, const char *folder, bool thorough, struct error *err);
/* Pushes a folder that task_check_for_push has accepted, and says which files are left out. */
int task_push_folder(jv *out, struct verb *verb, const char *name, const char *version,
		     const char *folder, struct error *err);
/* Writes the entry's files to `to`. If `force`, they replace a task that is there. */
int task_pull_entry(struct verb *verb, jv entry, const char *to, bool force, struct error *err);
#endif
