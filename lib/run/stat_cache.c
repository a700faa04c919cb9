#include "run/stat_cache.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/digest.h"
#include "base/file.h"
#include "run/commit.h"
#include "run/files.h"
#include "run/shard.h"

#define STAT_CACHE_FILE ".seal"

struct survey {
	const char *directory;
	uint64_t sum; /* so that the order of the names does not count */
	int64_t replies;
};

static int survey_file(void *context, const char *name, struct error *err)
{
	struct survey *survey = context;
	struct stat info;

	if (*name == '.')
		return 0;

	char *path = path_join(survey->directory, name);
	int result = stat(path, &info) < 0 ? error_system(err, "cannot read '%s'", path) : 0;

	free(path);
	if (result < 0)
		return -1;

	char *state = xformat("%s %llu %lld %lld.%ld", name, (unsigned long long)info.st_ino,
			      (long long)info.st_size, (long long)info.st_ctim.tv_sec,
			      info.st_ctim.tv_nsec);
	struct digest digest = digest_of_bytes(span_of(state));

	digest.hex[2 * sizeof(survey->sum)] = '\0';
	survey->sum += strtoull(digest.hex, NULL, 16);
	survey->replies += item_file_index(name, REPLY_PREFIX) >= 0;
	free(state);
	return 0;
}

/* Absent unless each item has its reply. Another version may score otherwise. */
static jv state_of(const struct run *run)
{
	struct survey survey = { .directory = run->directory };

	if (directory_each(run->directory, survey_file, &survey, ERROR_IGNORED) < 0 ||
	    survey.replies != run_share(run->meta))
		return jv_invalid();
	return jv_string_fmt(ASSAY_VERSION " %016llx", (unsigned long long)survey.sum);
}

void stat_cache_write(const struct run *run, jv commit)
{
	jv cache = JSON_OBJECT({ "state", state_of(run) }, { "commit", jv_copy(commit) });

	run_file_save(run->directory, STAT_CACHE_FILE, cache, ERROR_IGNORED);
	jv_free(cache);
}

/* Whether the commit is the last attempt at the run in this repository. */
static bool is_recorded(struct repo *repo, const struct run *run, jv commit)
{
	jv place;

	run_find_recorded(&place, repo, run, ERROR_IGNORED);

	bool is_last = jv_is_valid(place) && json_equal(json_get(place, "commit"), commit);

	jv_free(place);
	return is_last;
}

bool stat_cache_is_fresh(jv *out, struct repo *repo, const struct run *run)
{
	jv cache = jv_invalid();

	run_file_read(&cache, run->directory, STAT_CACHE_FILE, ERROR_IGNORED);

	jv state = jv_is_valid(cache) ? state_of(run) : jv_invalid();
	bool holds = jv_is_valid(state) && json_equal(state, json_get(cache, "state")) &&
		     (!repo || is_recorded(repo, run, json_get(cache, "commit")));

	if (holds)
		*out = repo ? jv_copy(json_get(cache, "commit")) : jv_null();
	jv_free(state);
	jv_free(cache);
	return holds;
}
