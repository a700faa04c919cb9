#ifndef DATA_DATASET_FOLDER_H
#define DATA_DATASET_FOLDER_H
#include "base/writer.h"
#include "store/datasets.h"

/* Datasets on their way into the registry and out of it. All of it borrows its jv arguments. */

/*
 * Reads every row of the dataset at `path`, a folder or one file, and sets *out to its
 * dataset.yaml with all that was left out filled in. `given` has keys that win over the file's.
 */
int dataset_inspect(jv *out, const char *path, jv given, struct error *err);
/* Pushes what was inspected, with its README and licence, as registry_push does. */
int dataset_push(jv *out, struct registry *registry, const char *path, jv description,
		 const char *reason, struct error *err);

/* These take what datasets_locate gave. The first writes its rows as JSON Lines; the second copies
 * its files into a directory, and overwrites none. */
int dataset_write_rows(struct writer *to, jv located, struct error *err);
int dataset_copy_files(const char *to, jv located, struct error *err);

/* A Hub dataset to be kept in the registry. Texts may be NULL, but for `repository`. */
struct dataset_import {
	const char *repository, *config, *split, *revision;
	/* With the first of these, each row becomes {messages}. */
	const char *user_field, *assistant_field, *system_prompt;
};

/* Sets *out to a new folder with its rows and a dataset.yaml, for the caller to remove. */
int dataset_import(char **out, const struct dataset_import *import, struct error *err);
/* Sets *out to a new, empty folder in the cache, likewise. */
int dataset_scratch(char **out, struct error *err);
#endif
