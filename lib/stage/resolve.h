#ifndef STAGE_RESOLVE_H
#define STAGE_RESOLVE_H
#include "base/stream.h"
#include "stage/evaluation_args.h"

/* Pins what the loaded arguments ask for: one entry for each task name, set member or row.
 * Everything is checked before the stream is returned. If `run_directory` holds a run, its pins are
 * used again. `rows`, which may be NULL, is read if the arguments name no tasks. */
int resolve_open(struct stream **out, const struct evaluation_args *args, const char *run_directory,
		 struct stream *rows, struct error *err);
#endif
