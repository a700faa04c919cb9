#ifndef SPEC_TASK_H
#define SPEC_TASK_H
#include "spec/agent_task.h"
#include "spec/schema.h"

#define TASK_FILE "task.yaml"

/* Lets tasks name a solver, and give its options, which may be NULL. */
void task_add_solver(const char *name, const struct field *options);

/* Sets *out to the checked keys of the folder's task.yaml, with the `revision` that they were read
 * by. Messages call the folder `shown`. If `warn`, keys that will be ignored are warned of. */
int task_load(jv *out, const char *folder, const char *shown, bool warn, struct error *err);
/* Loads a task as an earlier revision did, which ignored the keys that came later. */
int task_load_as_of(jv *out, const char *folder, const char *shown, int revision, bool warn,
		    struct error *err);
/* Loads a task from the text of its task.yaml, which messages call `name`. */
int task_parse(jv *out, struct span text, const char *name, int revision, bool warn,
	       struct error *err);

/* Sets *out to the task that a record's `task` pins, read from the cache by the pin's revision and
 * with its `overrides`. It is read once, and then kept in the object *seen. */
int task_pinned(borrowed_jv *out, jv *seen, jv pin, struct error *err);
/* A text that two pins share if task_pinned gives the same for both. */
jv task_pin_key(jv pin);
#endif
