#include "run/run.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/writer.h"
#include "run/overflow.h"
#include "run/replies.h"
#include "spec/ref.h"
#include "spec/revision.h"

/* run_meta.json takes this name while its run is cleared away, so that a kill in the middle is
 * known for what it is. The second is for a run whose files are kept. */
#define RETIRING_FILE ".retiring.json"
#define KEEPING_FILE ".keeping.json"

static const char *const lock_files[] = { RUN_PREDICT_LOCK, RUN_SCORE_LOCK };

bool run_has(const char *directory, const char *name)
{
	char *path = path_join(directory, name);
	bool found = file_exists(path);

	free(path);
	return found;
}

int run_remove(const char *directory, const char *name, struct error *err)
{
	char *path = path_join(directory, name);
	int result = directory_remove(path, err);

	free(path);
	return result;
}

int run_save(const char *directory, const char *name, jv value, struct error *err)
{
	char *path = path_join(directory, name);
	int result = writer_save_json(path, value, err);

	free(path);
	return result;
}

int run_read(jv *out, const char *directory, const char *name, struct error *err)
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

int run_read_meta(jv *out, const char *directory, struct error *err)
{
	jv meta;

	if (run_read(&meta, directory, RUN_META_FILE, err) < 0)
		return -1;
	if (jv_is_valid(meta) && run_check_meta(meta, err) < 0) {
		jv_free(meta);
		return error_prefix(err, "%s", directory);
	}
	*out = meta;
	return 0;
}

int run_update_meta(struct run *run, jv meta, struct error *err)
{
	jv stored, key, value;

	if (json_equal(meta, run->meta))
		return 0;
	if (run_read_meta(&stored, run->directory, err) < 0)
		return -1;
	if (!jv_is_valid(stored))
		stored = jv_copy(run->meta);

	jv both = jv_object_merge(jv_copy(run->meta), jv_copy(meta));

	json_each_member(both, key, value) {
		if (!json_equal(json_get_by(run->meta, key), json_get_by(meta, key)))
			json_set(&stored, json_text(key), jv_copy(json_get_by(meta, key)));
	}
	jv_free(both);
	json_replace(&run->meta, stored);
	return run_save(run->directory, RUN_META_FILE, stored, err);
}

int run_set_meta(struct run *run, const char *key, jv value, struct error *err)
{
	jv meta = jv_copy(run->meta);

	json_set(&meta, key, value);

	int result = run_update_meta(run, meta, err);

	jv_free(meta);
	return result;
}

bool run_is_held(const char *directory)
{
	bool held = false;
	long pid;

	for (size_t i = 0; i < ARRAY_SIZE(lock_files); i++) {
		char *path = path_join(directory, lock_files[i]);

		held = held || file_lock_holder(&pid, path);
		free(path);
	}
	return held;
}

static int take_lock(struct run *run, size_t which, struct error *err)
{
	char *path = path_join(run->directory, lock_files[which]);
	long pid;

	run->locks[which] = file_lock(path, false, err);
	if (run->locks[which] < 0 && err->system_code == EAGAIN) {
		file_lock_holder(&pid, path);
		error_format(err, "the run in '%s' is held by another process (%ld)",
			     run->directory, pid);
		error_format_hint(err, "wait for it to end, or pass another --output");
	}
	free(path);
	return run->locks[which] < 0 ? -1 : 0;
}

static int refuse_orphan(void *directory, const char *name, struct error *err)
{
	if (reply_file_index(name, REPLY_PREFIX) < 0)
		return 0;
	error_format(err,
		     "'%s' holds predictions but no " RUN_META_FILE
		     ", so what they answer is unknown",
		     (const char *)directory);
	return error_hint(err, "restore that file, or pass another --output");
}

static int refuse_foreign(void *directory, const char *name, struct error *err)
{
	if (strcmp(name, ".DS_Store") == 0 || strcmp(name, "lost+found") == 0)
		return 0;
	error_format(err, "'%s' holds files that are no run's, such as '%s'",
		     (const char *)directory, name);
	return error_hint(err, "pass an --output that is empty or new");
}

static int check_ownership(char *directory, struct error *err)
{
	if (run_has(directory, RUN_PREDICT_LOCK) || run_has(directory, RUN_SCORE_LOCK))
		return 0;
	if (run_has(directory, RUN_META_FILE)) {
		jv meta = jv_invalid();
		int result = run_read_meta(&meta, directory, err);

		jv_free(meta);
		return result;
	}
	if (directory_each(directory, refuse_orphan, directory, err) < 0)
		return -1;
	/* Another process may be claiming it just now. */
	if (directory_each(directory, refuse_foreign, directory, err) < 0 &&
	    !run_has(directory, RUN_PREDICT_LOCK) && !run_has(directory, RUN_SCORE_LOCK))
		return -1;
	return 0;
}

static int ignore_in_git(const char *directory, struct error *err)
{
	char *path = path_join(directory, ".gitignore");
	int result = file_exists(path) ? 0 : writer_save(path, span_of("*\n"), false, err);

	free(path);
	return result;
}

static int move_file(const char *from, const char *name, const char *to, const char *new_name,
		     struct error *err)
{
	char *source = path_join(from, name), *target = path_join(to, new_name);
	int result = file_rename(source, target, err);

	free(target);
	free(source);
	return result;
}

struct clearing {
	const char *directory, *kept_in;
};

static int clear_file(void *context, const char *name, struct error *err)
{
	static const char *const files[] = { RUN_SNAPSHOT_FILE,	  RUN_SCORES_FILE,
					     RUN_METRICS_FILE,	  RUN_TASKS_FOLDER,
					     RUN_UNRECORDED_FILE, NULL };
	const struct clearing *clearing = context;

	if (!text_among(name, files) && !reply_is_file(name))
		return 0;
	if (clearing->kept_in)
		return move_file(clearing->directory, name, clearing->kept_in, name, err);
	return run_remove(clearing->directory, name, err);
}

static int finish_retiring(const char *directory, struct error *err)
{
	struct clearing clearing = { .directory = directory };
	jv meta;

	if (run_has(directory, RETIRING_FILE))
		return directory_each(directory, clear_file, &clearing, err) < 0
			       ? -1
			       : run_remove(directory, RETIRING_FILE, err);
	if (run_read(&meta, directory, KEEPING_FILE, err) < 0)
		return -1;
	if (!jv_is_valid(meta))
		return 0;

	char *kept_in = xformat("%s/earlier/%s", directory, json_get_text(meta, "run_id", ""));
	int result = 0;

	clearing.kept_in = kept_in;
	if (run_check_meta(meta, err) < 0 || directory_make(kept_in, err) < 0 ||
	    directory_each(directory, clear_file, &clearing, err) < 0 ||
	    move_file(directory, KEEPING_FILE, kept_in, RUN_META_FILE, err) < 0)
		result = -1;
	free(kept_in);
	jv_free(meta);
	return result;
}

int run_retire(struct run *run, bool keep, struct error *err)
{
	if (move_file(run->directory, RUN_META_FILE, run->directory,
		      keep ? KEEPING_FILE : RETIRING_FILE, err) < 0)
		return -1;
	json_replace(&run->meta, jv_invalid());
	return finish_retiring(run->directory, err);
}

static int prepare(struct run *run, unsigned locks, struct error *err)
{
	if (directory_make(run->directory, err) < 0 || check_ownership(run->directory, err) < 0 ||
	    (locks & RUN_PREDICTING && take_lock(run, 0, err) < 0) ||
	    (locks & RUN_SCORING && take_lock(run, 1, err) < 0) ||
	    ignore_in_git(run->directory, err) < 0 ||
	    (locks & RUN_PREDICTING && finish_retiring(run->directory, err) < 0) ||
	    run_read_meta(&run->meta, run->directory, err) < 0)
		return -1;
	if (!jv_is_valid(run->meta))
		return directory_each(run->directory, refuse_orphan, run->directory, err);
	if (run_has(run->directory, RUN_SNAPSHOT_FILE))
		return overflow_recover(run, locks, err);
	error_format(err, "the run in '%s' has no " RUN_SNAPSHOT_FILE, run->directory);
	return error_hint(err, "restore that file, or move the directory away to start again");
}

int run_open(struct run **out, const char *directory, unsigned locks, struct error *err)
{
	struct run *run = xalloc(sizeof(*run));

	*run = (struct run){ .directory = xstrdup(directory), .locks = { -1, -1 } };
	if (prepare(run, locks, err) < 0) {
		run_free(run);
		return -1;
	}
	*out = run;
	return 0;
}

void run_free(struct run *run)
{
	if (!run)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(run->locks); i++) {
		if (run->locks[i] >= 0)
			close(run->locks[i]);
	}
	jv_free(run->meta);
	jv_free(run->attempt);
	free(run->directory);
	free(run);
}
