#include "run/files.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/writer.h"
#include "spec/folder.h"
#include "spec/ref.h"
#include "spec/revision.h"

#define SUFFIX ".json"

const char *const run_part_folders[4] = { "snapshot", "predictions", "judgements", "scores" };

struct run *run_new(const char *directory)
{
	struct run *run = xalloc(sizeof(*run));

	run->directory = directory ? xstrdup(directory) : NULL;
	run->checksums = xalloc(sizeof(*run->checksums));
	run->locks[0] = run->locks[1] = -1;
	return run;
}

int run_check_meta(jv meta, struct error *err)
{
	int64_t format = json_get_count(meta, "format");

	if (format > RUN_FORMAT) {
		error_format(err, "the run has format %lld, and this assay reads up to %d",
			     (long long)format, RUN_FORMAT);
		return error_hint(err, "upgrade assay");
	}
	if (revision_of(meta) > REVISION_CURRENT) {
		error_format(
			err,
			"the run was made by revision %d of the rules, and this assay has up to %d",
			revision_of(meta), REVISION_CURRENT);
		return error_hint(err, "upgrade assay");
	}
	if (format < 1 || name_check("run_id", json_get_text(meta, "run_id", ""), err) < 0 ||
	    !json_is_text(json_get(meta, "name")) || !json_is_text(json_get(meta, "model"))) {
		error_format(err, "its " RUN_META_FILE " is not one that assay wrote");
		return error_hint(err, "name another directory or run");
	}
	return 0;
}

int run_file_read(jv *out, const char *directory, const char *name, struct error *err)
{
	char *path = path_join(directory, name);
	int result = file_read_json(out, path, err);

	free(path);
	if (result < 0 && (err->system_code == ENOENT || err->system_code == ENOTDIR)) {
		*out = jv_invalid();
		return 0;
	}
	if (result < 0 && !err->system_code && strcmp(name, RUN_METRICS_FILE) == 0)
		return error_hint(err, "remove that file: the stored replies give it again");
	if (result < 0 && !err->system_code)
		return error_hint(err,
				  "restore that file, or move the directory away to start again");
	return result;
}

int run_file_lines(struct stream **out, const char *directory, const char *name, struct error *err)
{
	char *path = path_join(directory, name);
	int fd = file_open(path, err);

	if (fd >= 0)
		*out = stream_of_lines(fd, path, JSON_ENVELOPE);
	free(path);
	return fd < 0 ? -1 : 0;
}

int run_file_save(const char *directory, const char *name, jv value, struct error *err)
{
	char *path = path_join(directory, name);
	int result = writer_save_json(path, value, err);

	free(path);
	return result;
}

int run_file_remove(const char *directory, const char *name, struct error *err)
{
	char *path = path_join(directory, name);
	int result = directory_remove(path, err);

	free(path);
	return result;
}

char *item_file_path(const char *directory, const char *prefix, int64_t index)
{
	return xformat("%s/%s%lld" SUFFIX, directory, prefix, (long long)index);
}

int64_t item_file_index(const char *name, const char *prefix)
{
	int64_t index;

	if (!text_starts(name, prefix) || !text_ends(name + strlen(prefix), SUFFIX))
		return -1;

	struct span digits = span_after(span_of(name), strlen(prefix));

	digits.len -= strlen(SUFFIX);
	if (!text_to_count(&index, digits) || index >= MAX_ITEMS ||
	    (digits.len > 1 && *digits.data == '0'))
		return -1;
	return index;
}

bool is_item_file(const char *name)
{
	return item_file_index(name, REPLY_PREFIX) >= 0 ||
	       item_file_index(name, ERROR_PREFIX) >= 0 ||
	       item_file_index(name, JUDGEMENT_PREFIX) >= 0;
}
