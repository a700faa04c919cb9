#ifndef EVALUATION_VERBS_H
#define EVALUATION_VERBS_H

/* The verbs of `assay evaluation`. Each is like a main(). */
int cli_evaluation_create(int argc, char **argv);
int cli_evaluation_retry(int argc, char **argv);
int cli_evaluation_replay(int argc, char **argv);
int cli_evaluation_list(int argc, char **argv);
int cli_evaluation_get(int argc, char **argv);
int cli_evaluation_list_samples(int argc, char **argv);
int cli_evaluation_get_sample(int argc, char **argv);
int cli_evaluation_get_transcript(int argc, char **argv);
int cli_evaluation_export(int argc, char **argv);
int cli_evaluation_compare(int argc, char **argv);
int cli_evaluation_rescore(int argc, char **argv);
#endif
