#ifndef CLI_GROUPS_H
#define CLI_GROUPS_H
#include "cli/options.h"

#define CLI_BUDGET_HELP "stop when the cost of all calls, judges' included, reaches this"

/* The tables that several commands share, each with the type of its target. */
extern const struct cli_option cli_evaluation_options[]; /* struct evaluation_args */
extern const struct cli_option cli_expand_options[];	 /* struct expand_options */
extern const struct cli_option cli_model_options[];	 /* jv: the flags of evaluation_args */
extern const struct cli_option cli_job_options[];	 /* struct job_options */
extern const struct cli_option cli_repo_option[];	 /* const char * */
extern const struct cli_option cli_json_option[];	 /* bool */
#endif
