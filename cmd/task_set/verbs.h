#ifndef TASK_SET_VERBS_H
#define TASK_SET_VERBS_H
#include "registry/verb.h"

/* The verbs that only `assay task-set` has. */
verb_work cmd_task_set_add, cmd_task_set_remove, cmd_task_set_edit, cmd_task_set_clone,
	cmd_task_set_info, cmd_task_set_init, cmd_task_set_push, cmd_task_set_pull;
extern const struct cli_option task_set_add_options[], task_set_clone_options[],
	task_set_init_options[], task_set_push_options[], task_set_pull_options[];

/* Reads and checks a task-set.yaml. */
int task_set_load(jv *out, const char *path, struct error *err);
#endif
