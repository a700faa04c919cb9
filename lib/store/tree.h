#ifndef STORE_TREE_H
#define STORE_TREE_H
#include "base/stream.h"
#include "store/repo.h"

/* The files of a commit that is being made. One that holds a key or a secret is refused. */
struct tree;

struct tree *tree_new(struct repo *repo);
/* Adds the file at `source`, byte for byte. */
int tree_add_file(struct tree *tree, const char *path, const char *source, bool executable,
		  struct error *err);
/* Adds a line to the folder's JSON Lines files. A file ends after 1,000 lines, or before it would
 * pass 32 MiB. One folder is finished before the next is begun; its name must outlive the tree. */
int tree_add_line(struct tree *tree, const char *folder, struct span line, struct error *err);
void tree_free(struct tree *tree);

/* Opens the records in a commit's folder of JSON Lines files; none if the folder is missing. */
int tree_lines(struct stream **out, struct repo *repo, const char *commit, const char *folder,
	       struct error *err);
/*
 * Writes a folder of a commit ("" for all of it) to `to`, which must be new or empty, and appears
 * whole or not at all. The commit may be a stranger's: links, names that lead elsewhere and, in
 * a folder, more than a task may hold are refused before anything is written.
 */
int tree_export(struct repo *repo, const char *commit, const char *folder, const char *to,
		struct error *err);
#endif
