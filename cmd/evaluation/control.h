#ifndef EVALUATION_CONTROL_H
#define EVALUATION_CONTROL_H

/* The verbs of `assay evaluation` that act on another process's run. Each is like a main(). */
int cli_evaluation_cancel(int argc, char **argv);
int cli_evaluation_wait(int argc, char **argv);
#endif
