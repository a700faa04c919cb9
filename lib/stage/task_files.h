#ifndef STAGE_TASK_FILES_H
#define STAGE_TASK_FILES_H
#include "base/json.h"

/*
 * Which files in a user's folder are no part of its task. Unless the task uses it, a file is left
 * out if git ignores it, if it is an env file or holds a secret, or if it belongs to another task
 * or dataset in a subfolder. Both members are objects from a path below the folder to a phrase that
 * says why.
 */
struct task_files {
	jv omitted;
	jv borrowed;	  /* the files of another task or dataset that this one uses */
	bool has_scripts; /* that run with the whole folder in reach */
};

/* Fails if what is left breaks the rules or limits of a task's folder. On success the caller
 * releases *out. */
int task_files_select(struct task_files *out, const char *folder, struct error *err);
/* Warns of files that were left out for a secret, and of others that a script might have needed. */
void task_files_warn(const struct task_files *files, const char *folder);
/* Appends a line on each of the first few `paths`, which is `omitted` or `borrowed`. */
void task_files_list(struct buf *out, jv paths, const char *folder);
void task_files_release(struct task_files *files);
#endif
