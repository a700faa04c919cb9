#ifndef SPEC_SCAFFOLD_H
#define SPEC_SCAFFOLD_H
#include "base/json.h"

/* Writes a small agent task with its solution into the folder, which it makes, over any files of
 * the same names. `options` has `name`, and any of version, description, source, author, license,
 * repository, difficulty, tags, max_agent_timeout_sec, with_verify, flag_value, flag_path. */
int scaffold_task(const char *folder, jv options, struct error *err);
#endif
