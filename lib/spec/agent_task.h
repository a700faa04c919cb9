#ifndef SPEC_AGENT_TASK_H
#define SPEC_AGENT_TASK_H
#include "spec/schema.h"

/* The parts of a task.yaml that concern the sandbox. */

/* The part of a task's folder that the agent gets. */
#define TASK_FILES_PREFIX "files/"

extern const struct field script_fields[];  /* provision, teardown, solution */
extern const struct field sandbox_fields[]; /* the `sandbox` block */

/* What a rule's method is made of; 0 for the methods that compare an answer with a target. */
enum outcome_part {
	OUTCOME_FLAG = 1,
	OUTCOME_SCRIPT = 2,
	OUTCOME_JUDGE = 4,
};
unsigned verification_parts(jv rule);
/* Checks the keys of such a rule. The error names no place. */
int verification_check_parts(jv rule, struct error *err);
/* Fails if a record's `sandbox.script` has the rule's `error_exit_code`. */
int verification_script_checked(jv rule, jv script, struct error *err);
/* Returns the algorithm of a flag's `hash` and sets *hex to its digits; NULL if it is no hash. */
const char *verification_hash(const char **hex, const char *hash);
/* What fills placeholders for a record: its row, laid over what provision printed. */
jv task_variables(jv row, jv provided);
/* Sets *out to the rule's `value`; if that is a {{placeholder}}, to what fills it. */
int verification_flag(jv *out, jv rule, jv row, jv provided, struct error *err);

/* Gives *task's rule its `method` and the keys' usual spellings, and checks the whole. */
int agent_task_normalize(jv *task, const struct document *document, struct error *err);

/* The name of the task's solver, whether it is given or implied. */
const char *task_solver(jv task);
bool task_needs_sandbox(jv task);
/* Maps "provision", "verification", "solution" and "teardown" to their scripts' paths. */
jv task_scripts(jv task);
/* Why assay cannot run the task, as a sentence; NULL if it can. */
const char *task_unsupported(jv task, const char *folder);
/* Appends a script of the folder, without a byte-order mark or the CR of Windows line ends. */
int task_read_script(struct buf *out, const char *folder, const char *relative, struct error *err);
/* Warnings about sandbox settings that are valid but will not work as intended, as a list of
 * texts. */
jv task_sandbox_doubts(jv task);
#endif
