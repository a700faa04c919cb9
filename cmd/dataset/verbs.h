#ifndef DATASET_VERBS_H
#define DATASET_VERBS_H
#include "registry/verb.h"

/* The verbs that only `assay dataset` has. */
int dataset_push_main(int argc, char **argv);
int dataset_inspect_main(int argc, char **argv);
int dataset_pull_main(int argc, char **argv);
int dataset_info_main(int argc, char **argv);

/* Adds the keys of a completed dataset.yaml to the verb's text. */
void dataset_show(struct verb *verb, jv description);
#endif
