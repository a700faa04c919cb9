#ifndef STORE_DATASETS_H
#define STORE_DATASETS_H
#include "spec/schema.h"
#include "store/registry.h"

/* A version of a dataset in the registry: files of rows, and a dataset.yaml that lists them. */

#define DATASET_FILE "dataset.yaml"
#define DATASET_SCHEME "dataset://"

/* Sets *out to the checked keys of a dataset.yaml. `name` is for messages. */
int datasets_parse(jv *out, struct span text, const char *name, bool warn, struct error *err);
/* `[dataset://][org/]name[:version]` as the registry spells it, with '@'. The caller frees it. */
char *datasets_reference(const char *source);
/* Sets *out to the registry's entry, laid over the keys of its dataset.yaml. */
int datasets_describe(jv *out, struct registry *registry, jv entry, struct error *err);
/* Sets *out to the list of the files of a split, or of a list of splits. Without one, or for "all",
 * it is every file. */
int datasets_files(jv *out, jv description, jv split, struct error *err);

/*
 * Puts a version in the cache, and sets *out to {ref, digest, files, names, reading}: the source
 * with its org and version, the digest of its folder, the paths of the split's files there, their
 * names in the dataset, and the keys of a `dataset` block that say how they are read.
 */
int datasets_locate(jv *out, struct registry *registry, const char *source, jv split,
		    struct error *err);
#endif
