#include "run/begin.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/file.h"
#include "run/meta.h"
#include "run/replies.h"
#include "spec/item.h"
#include "spec/ref.h"

int run_lines(struct stream **out, const char *directory, const char *name, struct error *err)
{
	char *path = path_join(directory, name);
	int fd = file_open(path, err);

	if (fd >= 0)
		*out = stream_of_lines(fd, path, JSON_ENVELOPE);
	free(path);
	return fd < 0 ? -1 : 0;
}

jv run_date_now(void)
{
	struct timespec now;
	struct tm parts;
	char text[32];

	clock_gettime(CLOCK_REALTIME, &now);
	strftime(text, sizeof(text), "%Y-%m-%dT%H:%M:%S", gmtime_r(&now.tv_sec, &parts));
	return jv_string_fmt("%s.%06ldZ", text, now.tv_nsec / 1000);
}

/* What makes two pins of a task the same one, wherever its files lay. */
static jv pin_digest_fields(jv task)
{
	static const char *const keys[] = {
		"name", "org", "version", "digest", "provenance", NULL
	};
	jv fields = json_pick(task, keys), dataset = jv_copy(json_get(task, "dataset"));

	if (json_is_object(dataset))
		json_set(&dataset, "source", jv_invalid());
	json_set(&fields, "dataset", dataset);
	return fields;
}

static void compare_tasks(struct buf *changes, jv stored, jv wanted)
{
	jv task;

	json_each(stored, i, task) {
		if (i == json_length(wanted) || changes->len > 1000)
			return;

		jv before = pin_digest_fields(task), after = pin_digest_fields(json_at(wanted, i));
		char *path = xformat("task '%s'", json_get_text(task, "name", ""));

		json_describe_changes(changes, path, before, after);
		free(path);
		jv_free(before);
		jv_free(after);
	}
}

static void compare_meta(struct buf *changes, jv stored, jv wanted)
{
	jv selection = json_get(wanted, "selection");

	meta_describe_conflicts(changes, stored, wanted);
	/* It covers all the tasks, and another limit may reach more or fewer of them. */
	if (json_length(json_get(stored, "tasks")) == json_length(json_get(wanted, "tasks")))
		json_describe_changes(changes, "provenance", json_get(stored, "provenance"),
				      json_get(wanted, "provenance"));
	json_describe_changes(changes, "selection.shard",
			      json_get(json_get(stored, "selection"), "shard"),
			      json_get(selection, "shard"));
	compare_tasks(changes, json_get(stored, "tasks"), json_get(wanted, "tasks"));
	if (json_given(selection) && json_equal(selection, json_get(stored, "selection")))
		json_describe_changes(changes, "total", json_get(stored, "total"),
				      json_get(wanted, "total"));
}

static int compare_item(struct buf *changes, jv stored, struct spool *items, int64_t index,
			struct error *err)
{
	jv item;

	if (spool_get(&item, items, index, err) < 0)
		return -1;

	bool same = json_equal(json_get(stored, "digest"), json_get(item, "digest"));

	if (!same) {
		jv before = item_digest_fields(stored), after = item_digest_fields(item);
		char *path = xformat("item %lld", (long long)index);
		size_t len = changes->len;

		/* A changed task has been named already. */
		if (len) {
			json_set(&before, "task", jv_invalid());
			json_set(&after, "task", jv_invalid());
		}
		json_describe_changes(changes, path, before, after);
		if (!changes->len)
			json_describe_changes(changes, path, json_get(stored, "digest"),
					      json_get(item, "digest"));
		same = len && changes->len == len;
		free(path);
		jv_free(before);
		jv_free(after);
	}
	jv_free(item);
	return same ? 1 : 0;
}

/* Stops at the first item that differs. Sets *count to the items stored. */
static int merge_snapshot(struct buf *changes, int64_t *count, const char *directory,
			  struct spool *items, struct error *err)
{
	struct stream *snapshot;
	int64_t index;
	jv stored;
	int got;

	if (run_lines(&snapshot, directory, RUN_SNAPSHOT_FILE, err) < 0)
		return -1;
	while ((got = stream_next(&stored, snapshot, err)) > 0) {
		if (item_index(&index, stored, (*count)++, err) < 0)
			got = stream_blame(snapshot, err);
		else if (spool_has(items, index))
			got = compare_item(changes, stored, items, index, err);
		else if (spool_put(items, index, stored, err) < 0)
			got = -1;
		jv_free(stored);
		if (got <= 0)
			break;
	}
	stream_free(snapshot);
	return got;
}

/* Copies each task's folder from the cache, and notes its name in the task's `folder`. */
static int keep_tasks(jv *meta, const char *directory, struct error *err)
{
	jv tasks = jv_array(), owners = jv_object(), task;
	int result = 0;

	json_each(json_get(*meta, "tasks"), i, task) {
		const char *digest = json_get_text(task, "digest", "");
		char *slug = name_slug(json_get_text(task, "name", "")), *cached = NULL;
		bool taken = strcmp(json_get_text(owners, slug, digest), digest) != 0;
		char *name = taken ? xformat("%s-%.12s", slug, digest) : xstrdup(slug);
		char *path = xformat("%s/" RUN_TASKS_FOLDER "/%s", directory, name);
		jv kept = jv_copy(task);

		if (result == 0 && !file_exists(path))
			result = folder_cached(&cached, digest, err) < 0
					 ? -1
					 : folder_copy(cached, path, err);
		json_set(&owners, name, jv_string(digest));
		json_set(&kept, "folder", jv_string(name));
		json_append(&tasks, kept);
		free(path);
		free(name);
		free(cached);
		free(slug);
	}
	json_set(meta, "tasks", tasks);
	jv_free(owners);
	return result;
}

/* run_meta.json comes last: until it is there, the rest counts for nothing. Consumes meta. */
static int save(struct run *run, jv meta, struct spool *items, struct error *err)
{
	char *snapshot = path_join(run->directory, RUN_SNAPSHOT_FILE);
	int result = 0;

	if (keep_tasks(&meta, run->directory, err) < 0 ||
	    (items && spool_save(items, snapshot, err) < 0) ||
	    (!json_equal(meta, run->meta) &&
	     run_save(run->directory, RUN_META_FILE, meta, err) < 0))
		result = -1;
	else
		json_replace(&run->meta, jv_copy(meta));
	jv_free(meta);
	free(snapshot);
	return result;
}

static int start(struct run *run, jv wanted, struct spool *items, struct error *err)
{
	jv meta = jv_object();

	json_set(&meta, "format", jv_number(RUN_FORMAT));
	json_set(&meta, "run_id", random_uuid());
	json_set(&meta, "run_date", run_date_now());
	json_set(&meta, "assay_version", jv_string(ASSAY_VERSION));
	meta = jv_object_merge(meta, jv_copy(wanted));
	if (run_remove(run->directory, RUN_TASKS_FOLDER, err) < 0) {
		jv_free(meta);
		return -1;
	}
	return save(run, meta, items, err);
}

static jv resumed_meta(jv stored, jv wanted, int64_t count)
{
	int64_t before = json_get_count(stored, "total"), after = json_get_count(wanted, "total");
	jv meta = jv_copy(stored);

	/* A limit that cut nothing is forgotten once it is lifted. */
	if (after > before || (after == before && json_given(json_get(wanted, "selection")) &&
			       !json_given(json_get(json_get(wanted, "selection"), "limit"))))
		json_set(&meta, "selection", json_or_null(json_get(wanted, "selection")));
	else if (after < before)
		warning("the stored run has %lld items and stays so; only those asked for now are "
			"called",
			(long long)before);
	after = after > before ? after : before;
	json_set(&meta, "total", json_from_count(after > count ? after : count));
	if (json_length(json_get(wanted, "tasks")) > json_length(json_get(stored, "tasks"))) {
		json_set(&meta, "tasks", jv_copy(json_get(wanted, "tasks")));
		json_set(&meta, "provenance", json_or_null(json_get(wanted, "provenance")));
		json_set(&meta, "statics", json_or_null(json_get(wanted, "statics")));
	}
	/* It is a label, which may be written after the run. */
	if (json_given(json_get(wanted, "identity")))
		json_set(&meta, "identity", jv_copy(json_get(wanted, "identity")));
	return meta;
}

static int remove_draft(void *directory, const char *name, struct error *err)
{
	return text_starts(name, WRITER_DRAFT_PREFIX) ? run_remove(directory, name, err) : 0;
}

/* Sets *stored to the number of items in the snapshot. */
static int check_resume(int64_t *stored, const char *directory, jv meta, jv wanted,
			struct spool *items, struct error *err)
{
	struct buf changes = BUF_INIT;

	compare_meta(&changes, meta, wanted);

	int result = merge_snapshot(&changes, stored, directory, items, err);

	if (result == 0 && changes.len) {
		error_format(err, "cannot resume the run of %.10s in '%s', because these differ:%s",
			     json_get_text(meta, "run_date", ""), directory, buf_text(&changes));
		result = error_hint(
			err, "undo the change, pass another --output, or start again with "
			     "--fresh on 'evaluation create' or 'statics'; for another judge, "
			     "target or rule, 'assay evaluation rescore' keeps the replies");
	}
	buf_release(&changes);
	return result;
}

int run_check_resume(const char *directory, jv wanted, struct spool *items, struct error *err)
{
	jv meta = jv_invalid();
	int64_t stored = 0;
	int result = run_read_meta(&meta, directory, err);

	if (jv_is_valid(meta))
		result = check_resume(&stored, directory, meta, wanted, items, err);
	jv_free(meta);
	return result;
}

bool run_withdraw_pass(jv *meta)
{
	bool passed = json_is_true(json_get(json_get(*meta, "gate"), "passed"));

	if (passed)
		json_set(meta, "gate", jv_invalid());
	return passed;
}

static int resume(struct run *run, jv wanted, struct spool *items, struct error *err)
{
	int64_t stored = 0;

	if (check_resume(&stored, run->directory, run->meta, wanted, items, err) < 0 ||
	    directory_each(run->directory, remove_draft, run->directory, err) < 0)
		return -1;

	jv meta = resumed_meta(run->meta, wanted, spool_count(items));

	/* Totals for fewer items would pass for the whole run's. */
	if (json_get_count(meta, "total") != json_get_count(run->meta, "total")) {
		run_withdraw_pass(&meta);
		if (run_remove(run->directory, RUN_METRICS_FILE, err) < 0) {
			jv_free(meta);
			return -1;
		}
	}
	return save(run, meta, spool_count(items) > stored ? items : NULL, err);
}

int run_note_attempt(struct run *run, struct error *err)
{
	jv meta = jv_copy(run->meta);

	meta_note_attempt(&meta, run->attempt, replies_count(run->directory) > 0);

	int result = run_update_meta(run, meta, err);

	jv_free(meta);
	return result;
}

int run_begin(struct run *run, jv wanted, struct spool *items, struct error *err)
{
	json_replace(&run->attempt, jv_copy(wanted));
	return jv_is_valid(run->meta) ? resume(run, wanted, items, err)
				      : start(run, wanted, items, err);
}
