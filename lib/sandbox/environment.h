#ifndef SANDBOX_ENVIRONMENT_H
#define SANDBOX_ENVIRONMENT_H
#include "sandbox/sandbox_spec.h"

/*
 * One item's sandboxes, from first to last: provision, the work, verification, teardown. Who does
 * the work is not its concern. Nothing here waits; call environment_advance after each turn of the
 * loop.
 */
struct environment;

/* For its three sandboxes and its task's files. */
#define ENVIRONMENT_DESCRIPTORS (3 * SANDBOX_DESCRIPTORS + 2)

enum environment_state {
	ENVIRONMENT_BUSY,
	ENVIRONMENT_READY, /* for environment_run or environment_verify */
	ENVIRONMENT_ENDED, /* no process of it is left */
};

/* Borrows all. `secrets` is as from secrets_read. */
struct environment *environment_new(struct loop *loop, struct sandbox_spec *spec, jv item,
				    jv secrets);
enum environment_state environment_advance(struct environment *environment);

/* Runs a command in the agent's sandbox. Its result is there once the site is ready again. */
void environment_run(struct environment *environment, const struct sandbox_command *command);
/* The same for a script, which is told what verification is. If the task has no agent, it runs
 * where verification does. */
void environment_run_script(struct environment *environment, struct span script, double timeout);
const struct sandbox_result *environment_result(const struct environment *environment);
/* Borrows reply, which a script then finds in its record. Verifies, tears down and ends. */
void environment_verify(struct environment *environment, jv reply);
/* Gives up at any point, and tears down unless `at_once`. An earlier failure, or a verification
 * that is complete, stands. */
void environment_fail(struct environment *environment, const char *kind, const char *message,
		      bool at_once);

/* Whether verification is complete and teardown is running. */
bool environment_is_tidying(const struct environment *environment);
/* These lend. What the sandboxes have shown so far, as a record's `sandbox`. */
jv environment_shown(const struct environment *environment);
/* {kind, message}; absent unless it has failed. */
jv environment_error(const struct environment *environment);
void environment_free(struct environment *environment);

/* Why a command did not run to its end, as text; absent if it did. */
jv environment_problem(const struct sandbox_result *result, double timeout);
#endif
