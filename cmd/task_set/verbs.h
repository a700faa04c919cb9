#ifndef TASK_SET_VERBS_H
#define TASK_SET_VERBS_H
#include "cli/registry.h"

/* The verbs of `assay task-set` that are its own. Each is like a main(). */
int cli_task_set_init(int argc, char **argv);
int cli_task_set_push(int argc, char **argv);
int cli_task_set_pull(int argc, char **argv);
int cli_task_set_info(int argc, char **argv);
int cli_task_set_add(int argc, char **argv);
int cli_task_set_remove(int argc, char **argv);
int cli_task_set_edit(int argc, char **argv);
int cli_task_set_clone(int argc, char **argv);

/* As task_set_parse, from a file. */
int cli_task_set_load(jv *out, const char *path, struct error *err);
#endif
