#ifndef SUBMISSION_VERBS_H
#define SUBMISSION_VERBS_H

/* The verbs of `assay submission`. Each is like a main(). */
int cli_submission_new(int argc, char **argv);
int cli_submission_validate(int argc, char **argv);
#endif
