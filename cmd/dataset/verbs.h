#ifndef DATASET_VERBS_H
#define DATASET_VERBS_H
#include "registry/verb.h"

/* The verbs that only `assay dataset` has. */
verb_work cmd_dataset_push, cmd_dataset_inspect, cmd_dataset_pull, cmd_dataset_info;
extern const struct cli_option dataset_push_options[], dataset_inspect_options[],
	dataset_pull_options[];

/* Adds the keys of a completed dataset.yaml to the verb's text. */
void dataset_show(struct verb *verb, jv description);
#endif
