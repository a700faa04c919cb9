#ifndef DATA_PATHS_H
#define DATA_PATHS_H
#include "base/util.h"

/* What the `datasets` package makes of the paths in a repository. */

enum file_kind {
	FILE_PARQUET,
	FILE_JSON_LINES,
	FILE_JSON,
	FILE_CSV,
	FILE_YAML,     /* the last of those that assay reads; `datasets` does not */
	FILE_TABLE,    /* rows in another format, such as Arrow */
	FILE_DOCUMENT, /* text, sound or an archive, of which `datasets` makes rows too */
	FILE_IMAGE,
	FILE_OTHER,
};

/* The kind that the name's ending says, with or without .gz after it. */
enum file_kind file_kind_by_ending(const char *name);
/* The kind of the file once it is unpacked, whatever it is compressed with. */
enum file_kind file_kind_of(const char *path);
/* The length of the path without the ending of a compression other than gzip. */
size_t path_unpacked_length(const char *path);
/* Whether the pattern names the path. A wildcard stays within one part of it, `**` is any number of
 * parts, and neither takes hidden files, folders such as __pycache__, or a dataset's own
 * metadata. */
bool path_fits(const char *pattern, const char *path);
#endif
