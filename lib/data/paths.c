#include "data/paths.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "data/format.h"

size_t path_unpacked_length(const char *path)
{
	static const char *const endings[] = {
		".bz2", ".xz", ".zst", ".zstd", ".lz4", ".zip", NULL
	};
	const char *dot = strrchr(path, '.');

	return dot && text_among(dot, endings) ? (size_t)(dot - path) : strlen(path);
}

enum file_kind file_kind_by_ending(const char *name)
{
	static const char *const endings[FILE_OTHER][16] = {
		[FILE_PARQUET] = { ".parquet" },
		[FILE_JSON_LINES] = { ".jsonl", ".ndjson" },
		[FILE_JSON] = { ".json" },
		[FILE_CSV] = { ".csv", ".tsv" },
		[FILE_YAML] = { ".yaml", ".yml" },
		[FILE_TABLE] = { ".arrow", ".lance", ".vortex", ".h5", ".hdf5", ".geoparquet",
				 ".gpq" },
		[FILE_DOCUMENT] = { ".txt", ".xml", ".conll", ".conllu", ".pdf", ".tar", ".zip",
				    ".wav", ".mp3", ".flac", ".ogg", ".mp4" },
		[FILE_IMAGE] = { ".png", ".jpg", ".jpeg", ".gif", ".webp", ".bmp", ".tif",
				 ".tiff" },
	};
	enum file_kind kind = 0;

	for (; kind < FILE_OTHER; kind++) {
		for (const char *const *ending = endings[kind]; *ending; ending++) {
			if (input_name_ends(name, *ending))
				return kind;
		}
	}
	return kind;
}

enum file_kind file_kind_of(const char *path)
{
	char *unpacked = xformat("%.*s", (int)path_unpacked_length(path), path);
	enum file_kind kind = file_kind_by_ending(unpacked);

	free(unpacked);
	return kind == FILE_OTHER ? file_kind_by_ending(path) : kind;
}

/* The number of the path's parts that are hidden, or folders whose names start with "__". */
static int count_special(const char *path)
{
	int count = 0;

	for (size_t len; *path; path += len + (path[len] == '/')) {
		len = strcspn(path, "/");
		count += *path == '.' || (text_starts(path, "__") && path[len]);
	}
	return count;
}

/* Cuts the text into its parts, with a NUL after each, and returns the end of the last. */
static const char *cut_parts(char *text)
{
	const char *end = text + strlen(text) + 1;

	while ((text = strchr(text, '/')))
		*text++ = '\0';
	return end;
}

static const char *next_part(const char *part)
{
	return part + strlen(part) + 1;
}

/* Matches part by part. On a mismatch it backtracks, and the last `**` takes one more part. */
static bool parts_match(char *patterns, char *parts)
{
	const char *patterns_end = cut_parts(patterns), *parts_end = cut_parts(parts);
	const char *pattern = patterns, *part = parts, *retry_pattern = NULL, *retry_part = NULL;

	while (part < parts_end) {
		if (pattern < patterns_end && strcmp(pattern, "**") == 0) {
			retry_pattern = pattern = next_part(pattern);
			retry_part = part;
			if (pattern == patterns_end)
				return true;
		} else if (pattern < patterns_end && fnmatch(pattern, part, FNM_NOESCAPE) == 0) {
			pattern = next_part(pattern);
			part = next_part(part);
		} else if (retry_pattern) {
			pattern = retry_pattern;
			part = retry_part = next_part(retry_part);
		} else {
			return false;
		}
	}
	return pattern == patterns_end;
}

/* A `**` that shares its part, as in "**.json", is the start of a name at any depth. */
static char *with_whole_parts(const char *pattern)
{
	const char *name = path_name(pattern);

	if (!text_starts(name, "**") || !name[2])
		return xstrdup(pattern);
	return xformat("%.*s**/%s", (int)(name - pattern), pattern, name + 1);
}

bool path_fits(const char *pattern, const char *path)
{
	static const char *const metadata[] = { "README.md",
						"config.json",
						"dataset_info.json",
						"dataset_infos.json",
						"dataset_dict.json",
						"dummy_data.zip",
						NULL };

	if (strcmp(pattern, path) == 0)
		return true;
	if (strncmp(pattern, path, strcspn(pattern, "*?[")) != 0 ||
	    count_special(pattern) != count_special(path) ||
	    (text_among(path_name(path), metadata) &&
	     strcmp(path_name(pattern), path_name(path)) != 0))
		return false;

	char *patterns = with_whole_parts(pattern), *parts = xstrdup(path);
	bool fits = parts_match(patterns, parts);

	free(parts);
	free(patterns);
	return fits;
}
