#include "eval/stored.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/places.h"
#include "base/writer.h"
#include "run/begin.h"
#include "run/judgements.h"
#include "run/replies.h"
#include "spec/ref.h"
#include "spec/task.h"
#include "store/tree.h"

static const char *const part_folders[] = {
	[STORED_SNAPSHOT] = "snapshot",
	[STORED_PREDICTIONS] = "predictions",
	[STORED_JUDGEMENTS] = "judgements",
	[STORED_SCORES] = "scores",
};

bool stored_is_tree(const char *directory)
{
	return run_has(directory, part_folders[STORED_SNAPSHOT]) &&
	       !run_has(directory, RUN_SNAPSHOT_FILE);
}

static int check_entry(void *directory, const char *name, struct error *err)
{
	char *path = path_join(directory, name);
	struct stat info;
	int result = 0;

	if (lstat(path, &info) == 0 && !S_ISREG(info.st_mode) && !S_ISDIR(info.st_mode)) {
		error_format(err, "'%s' is neither a plain file nor a directory", path);
		result = error_hint(err, "a run holds no links; ask for it to be exported again");
	}
	free(path);
	return result;
}

static int check_folder(const char *directory, const char *name, struct error *err)
{
	char *path = path_join(directory, name);
	int result = check_entry((void *)directory, name, err);

	if (result == 0 && file_is_directory(path))
		result = directory_each(path, check_entry, path, err);
	free(path);
	return result;
}

int stored_check_tree(const char *directory, struct error *err)
{
	if (check_folder(directory, RUN_META_FILE, err) < 0 ||
	    check_folder(directory, RUN_METRICS_FILE, err) < 0)
		return -1;
	for (size_t i = 0; i < ARRAY_SIZE(part_folders); i++) {
		if (check_folder(directory, part_folders[i], err) < 0)
			return -1;
	}
	return 0;
}

/* The JSON Lines files of one folder, read one after the other. */
struct folder_lines {
	struct stream base;
	char *folder;
	jv names;
	int position;
	struct stream *file;
};

static int next_line(jv *out, struct stream *base, struct error *err)
{
	struct folder_lines *self = (struct folder_lines *)base;
	int got = self->file ? stream_next(out, self->file, err) : 0;

	while (got == 0 && self->position < json_length(self->names)) {
		const char *name = json_text(json_at(self->names, self->position++));

		/* Such as what macOS adds to an archive. */
		if (*name == '.')
			continue;
		stream_free(self->file);
		self->file = NULL;
		got = run_lines(&self->file, self->folder, name, err) < 0
			      ? -1
			      : stream_next(out, self->file, err);
	}
	base->name = self->file ? self->file->name : NULL;
	base->line = self->file ? self->file->line : 0;
	return got;
}

static void release_lines(struct stream *base)
{
	struct folder_lines *self = (struct folder_lines *)base;

	stream_free(self->file);
	jv_free(self->names);
	free(self->folder);
}

static struct stream *exported_lines(const char *directory, enum stored_part part)
{
	struct folder_lines *self = xalloc(sizeof(*self));

	self->base = (struct stream){ .next = next_line, .release = release_lines };
	self->folder = path_join(directory, part_folders[part]);
	self->names = directory_names(self->folder);
	return &self->base;
}

static int working_lines(struct stream **out, const char *directory, enum stored_part part,
			 struct error *err)
{
	if (part == STORED_SNAPSHOT)
		return run_lines(out, directory, RUN_SNAPSHOT_FILE, err);
	if (part == STORED_PREDICTIONS)
		return replies_open(out, directory, true, err);
	if (part == STORED_JUDGEMENTS)
		return judgements_open(out, directory, err);
	if (run_has(directory, RUN_SCORES_FILE))
		return run_lines(out, directory, RUN_SCORES_FILE, err);
	*out = stream_of_list(jv_array());
	return 0;
}

int stored_lines(struct stream **out, struct repo *repo, jv run, enum stored_part part,
		 struct error *err)
{
	const char *directory = json_get_text(run, "directory", NULL);

	if (!directory)
		return tree_lines(out, repo, json_get_text(run, "commit", ""), part_folders[part],
				  err);
	if (!stored_is_tree(directory))
		return working_lines(out, directory, part, err);
	*out = exported_lines(directory, part);
	return 0;
}

bool stored_has_task(jv item)
{
	return json_given(json_get(json_get(item, "task"), "digest"));
}

struct unrendered {
	struct stream base;
	struct stream *snapshot;
};

static int next_unrendered(jv *out, struct stream *base, struct error *err)
{
	static const char *const rendered[] = {
		"messages", "target",	  "verification", "digest",
		"group_by", "cluster_by", "solver",	  "options"
	};
	int got;

	while ((got = stream_next(out, ((struct unrendered *)base)->snapshot, err)) > 0 &&
	       !stored_has_task(*out))
		jv_free(*out);
	for (size_t i = 0; got > 0 && i < ARRAY_SIZE(rendered); i++)
		json_set(out, rendered[i], jv_invalid());
	return got;
}

static void release_unrendered(struct stream *base)
{
	stream_free(((struct unrendered *)base)->snapshot);
}

int stored_unrendered(struct stream **out, struct repo *repo, jv run, struct error *err)
{
	struct stream *snapshot;

	if (stored_lines(&snapshot, repo, run, STORED_SNAPSHOT, err) < 0)
		return -1;

	struct unrendered *self = xalloc(sizeof(*self));

	self->base = (struct stream){ .next = next_unrendered, .release = release_unrendered };
	self->snapshot = snapshot;
	*out = &self->base;
	return 0;
}

static int check_pin(jv pin, const char *folder, const char *shown, struct error *err)
{
	static const char *const keys[] = { "name", "version", NULL };
	struct buf changes = BUF_INIT;
	struct digest digest;
	jv task;

	if (!file_is_directory(folder))
		return error_set(err, "the run lacks the task folder %s", shown);
	if (folder_cache(&digest, folder, err) < 0)
		return -1;
	if (strcmp(digest.hex, json_get_text(pin, "digest", "")) != 0) {
		error_format(err,
			     "the files in %s are not those of the task that ran: their digest is "
			     "%.12s, and " RUN_META_FILE " has %.12s",
			     shown, digest.hex, json_get_text(pin, "digest", "none"));
		return error_hint(err, "the digest covers each file's bytes and whether it is "
				       "executable, which some archives lose");
	}
	if (task_load_as_of(&task, folder, shown, revision_of(pin), false, err) < 0)
		return -1;
	for (const char *const *key = keys; *key; key++)
		json_describe_changes(&changes, *key, json_get(task, *key), json_get(pin, *key));
	jv_free(task);
	if (!changes.len)
		return 0;
	error_format(err, RUN_META_FILE " does not name the task in %s as that names itself:%s",
		     shown, buf_text(&changes));
	buf_release(&changes);
	return -1;
}

/* A commit's task is written to `scratch` on its way. */
static int cache_task(struct repo *repo, jv run, jv pin, const char *scratch, struct error *err)
{
	const char *directory = json_get_text(run, "directory", NULL);
	char *name = name_slug(json_get_text(pin, "folder", ""));
	char *inside = path_join(RUN_TASKS_FOLDER, name);
	char *folder = directory ? path_join(directory, inside) : xstrdup(scratch);
	int result = 0;

	if (!directory &&
	    (directory_remove(scratch, err) < 0 ||
	     tree_export(repo, json_get_text(run, "commit", ""), inside, scratch, err) < 0))
		result = -1;
	if (result == 0)
		result = check_pin(pin, folder, inside, err);
	free(folder);
	free(inside);
	free(name);
	return result;
}

int stored_cache_tasks(struct repo *repo, jv run, struct error *err)
{
	const char *directory = json_get_text(run, "directory", NULL);
	struct error ignored = ERROR_INIT;
	int result = 0;
	char *cache;
	jv pin;

	if ((directory && check_folder(directory, RUN_TASKS_FOLDER, err) < 0) ||
	    place_in_cache(&cache, "tasks", err) < 0)
		return -1;

	char *scratch = writer_draft_path(cache);

	json_each(json_get(run, "tasks"), i, pin) {
		if (result == 0)
			result = cache_task(repo, run, pin, scratch, err);
	}
	directory_remove(scratch, &ignored);
	free(scratch);
	free(cache);
	return result;
}

int stored_export(struct repo *repo, jv run, const char *to, struct error *err)
{
	const char *commit = json_get_text(run, "commit", NULL);
	const char *directory = json_get_text(run, "directory", "");
	jv names = directory_names(to);
	bool taken = json_length(names) || (file_exists(to) && !file_is_directory(to));

	jv_free(names);
	if (!commit && stored_is_tree(directory)) {
		error_format(err, "'%s' is an exported run already", directory);
		return error_hint(err, "copy it with cp -R");
	}
	if (!commit) {
		error_format(err, "the run in '%s' is not recorded as it stands", directory);
		return error_hint(err, "run 'assay record %s' first", directory);
	}
	if (taken) {
		error_format(err, "'%s' is there already", to);
		return error_hint(err, "pass an --output that is empty or new");
	}
	return tree_export(repo, commit, "", to, err);
}

void stored_warn_private(jv run, const char *what)
{
	jv pin;

	json_each(json_get(run, "tasks"), i, pin) {
		if (strcmp(json_get_text(pin, "visibility", ""), "private") == 0)
			warning("the task %s/%s is private, and whoever gets this %s can read it",
				json_get_text(pin, "org", ""), json_get_text(pin, "name", ""),
				what);
	}
}
