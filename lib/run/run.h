#ifndef RUN_RUN_H
#define RUN_RUN_H
#include "base/json.h"
#include "spec/folder.h"

/* A run's working directory. */

#define RUN_FORMAT 1
#define RUN_SNAPSHOT_FILE "snapshot.jsonl"
#define RUN_SCORES_FILE "scores.jsonl"
#define RUN_METRICS_FILE "metrics.json"
#define RUN_TASKS_FOLDER "tasks"
#define RUN_RESERVE_FILE ".reserve"
/* There from the start of `evaluation create` until it has recorded the run. */
#define RUN_UNRECORDED_FILE ".unrecorded"

enum run_lock {
	RUN_PREDICTING = 1,
	RUN_SCORING = 2,
};

struct run {
	char *directory;
	jv meta;    /* absent until a run has begun there */
	jv attempt; /* what run_begin was asked for */
	int locks[2];
};

/* Makes the directory if need be, and takes the locks. Refuses one with other people's files. */
int run_open(struct run **out, const char *directory, unsigned locks, struct error *err);
/* Empties the directory of its run, which the caller has recorded; or, if `keep`, moves the run's
 * files to earlier/RUN_ID. Needs both locks. */
int run_retire(struct run *run, bool keep, struct error *err);
/* Borrows meta, and stores the members in which it differs from run->meta. The others stay as they
 * are on the disk, where the holder of the other lock may have changed them. */
int run_update_meta(struct run *run, jv meta, struct error *err);
/* Consumes value, and stores it as one member of run_meta.json. An absent value removes it. */
int run_set_meta(struct run *run, const char *key, jv value, struct error *err);
void run_free(struct run *run);

/* One of the directory's files. */
bool run_has(const char *directory, const char *name);
int run_remove(const char *directory, const char *name, struct error *err);
/* Borrows value. */
int run_save(const char *directory, const char *name, jv value, struct error *err);
/* Sets *out to absent if the file is not there. */
int run_read(jv *out, const char *directory, const char *name, struct error *err);
/* The same for run_meta.json, which is checked. */
int run_read_meta(jv *out, const char *directory, struct error *err);
/* Borrows meta. Fails unless this version of assay can read the run. */
int run_check_meta(jv meta, struct error *err);
/* Whether another process is at work there. Asking would drop this process's own locks. */
bool run_is_held(const char *directory);
#endif
