#ifndef DATASET_VERBS_H
#define DATASET_VERBS_H
#include "cli/registry.h"

/* The verbs of `assay dataset` that are its own. Each is like a main(). */
int cli_dataset_push(int argc, char **argv);
int cli_dataset_inspect(int argc, char **argv);
int cli_dataset_pull(int argc, char **argv);
int cli_dataset_info(int argc, char **argv);

/* Borrows description, a dataset.yaml that is filled in, and adds its keys to the text. */
void cli_dataset_show(struct cli_registry *use, jv description);
#endif
