#ifndef DATA_DATASET_FOLDER_H
#define DATA_DATASET_FOLDER_H
#include "base/writer.h"
#include "store/datasets.h"

/* Pushing datasets to the registry, and pulling them from it. */

/*
 * Reads every row of the dataset at `path`, a folder or one file, and sets *out to its
 * dataset.yaml with all that was left out filled in. `given` has keys that win over the file's.
 */
int dataset_inspect(jv *out, const char *path, jv given, struct error *err);
/* Pushes the inspected dataset with its README and licence, and sets *out to its registry entry. */
int dataset_push(jv *out, struct registry *registry, const char *path, jv description,
		 const char *reason, struct error *err);

/* These take the result of datasets_locate. dataset_write_rows writes the rows as JSON Lines.
 * dataset_copy_files copies the files into a directory, and overwrites none. */
int dataset_write_rows(struct writer *to, jv located, struct error *err);
int dataset_copy_files(const char *to, jv located, struct error *err);

/* A Hub dataset to be kept in the registry. Texts may be NULL, but for `repository`. */
struct dataset_import {
	const char *repository, *config, *split, *revision;
	/* With `user_field`, each row becomes {messages}. */
	const char *user_field, *assistant_field, *system_prompt;
};

/* Sets *out to a new folder with its rows and a dataset.yaml, for the caller to remove. */
int dataset_import(char **out, const struct dataset_import *import, struct error *err);
/* Sets *out to a new, empty folder in the cache, for the caller to remove. */
int dataset_scratch(char **out, struct error *err);
#endif
