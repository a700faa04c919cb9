#ifndef TASK_SET_VERBS_H
#define TASK_SET_VERBS_H
#include "registry/verb.h"

/* The verbs that only `assay task-set` has. */
int task_set_init_main(int argc, char **argv);
int task_set_push_main(int argc, char **argv);
int task_set_pull_main(int argc, char **argv);
int task_set_info_main(int argc, char **argv);
int task_set_add_main(int argc, char **argv);
int task_set_remove_main(int argc, char **argv);
int task_set_edit_main(int argc, char **argv);
int task_set_clone_main(int argc, char **argv);

/* Reads and checks a task-set.yaml. */
int task_set_load(jv *out, const char *path, struct error *err);
#endif
