#ifndef RUN_OVERFLOW_H
#define RUN_OVERFLOW_H
#include "run/run.h"

/*
 * Keeps paid replies when the disk of a run's directory is full. They go to a folder, named for the
 * run, in the first of the cache, $TMPDIR, /var/tmp and /dev/shm that has room, and come back when
 * the run is next opened.
 */

/*
 * Stores a file of the run that could not be written, for the reason in *why. If there is room
 * nowhere, it waits for some, until a signal comes. Returns whether the file is safe.
 */
bool overflow_store(const struct run *run, const char *name, struct span bytes,
		    const struct error *why);
/* Moves such files back, as far as the run's `locks` cover them. Fails if there is still no room.
 */
int overflow_recover(struct run *run, unsigned locks, struct error *err);
#endif
