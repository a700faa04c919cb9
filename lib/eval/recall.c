#include "eval/recall.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "data/restore.h"
#include "eval/stored.h"
#include "run/judgements.h"
#include "run/replies.h"
#include "run/run.h"
#include "spec/item.h"
#include "spec/player.h"
#include "spec/ref.h"
#include "spec/task_set.h"

static bool is_program(jv model)
{
	return span_starts(json_span(model), "exec/");
}

static void copy_given(jv *to, jv from, const char *const *keys)
{
	for (; *keys; keys++) {
		if (json_given(json_get(from, *keys)))
			json_set(to, *keys, jv_copy(json_get(from, *keys)));
	}
}

/* How the model is reached is no part of a run, so it comes from the user's player of that name.
 * Returns whether there is one, for that model. */
static bool connect_player(jv *evaluation, jv run)
{
	static const char *const keys[] = { "connection", "program", "stream", NULL };
	const char *name = json_get_text(run, "player", NULL);
	const char *providers[] = { NULL, json_get_text(run, "provider", NULL) };
	struct error ignored = ERROR_INIT;
	bool found = false;
	jv player;

	if (!name || strchr(name, '/') || text_ends(name, ".yaml"))
		return false;
	for (size_t i = 0; !found && i < ARRAY_SIZE(providers); i++) {
		if ((i && is_program(json_get(run, "model"))) ||
		    player_load(&player, name, providers[i], NULL, &ignored) < 0)
			continue;
		found = json_equal(json_get(player, "model"), json_get(run, "model"));
		if (found)
			copy_given(evaluation, player, keys);
		jv_free(player);
	}
	return found;
}

static int refuse_program(jv model, const char *flag, struct error *err)
{
	error_format(err, "the run names the program '%s', and a stored run cannot start one",
		     json_text(model));
	return error_hint(err, "if you trust it, say so: %s %s", flag, json_text(model));
}

/* Takes the model out of *flags if it is the run's own. */
static int recall_model(jv *evaluation, jv *flags, jv run, struct error *err)
{
	static const char *const keys[] = { "model",	    "model_name", "settings", "player",
					    "capabilities", "identity",	  "prices",   NULL };
	static const char *const settings[] = { "settings", NULL };
	jv model = json_get(run, "model");
	bool named = json_equal(json_get(*flags, "model"), model);

	if (json_given(json_get(*flags, "player")))
		return 0;
	if (json_given(json_get(*flags, "model")) && !named) {
		copy_given(evaluation, run, settings);
		return 0;
	}
	json_set(flags, "model", jv_invalid());
	copy_given(evaluation, run, keys);
	/* Without capabilities, a player's name would be taken for one that is still to be loaded.
	 */
	if (!json_given(json_get(run, "capabilities")))
		json_set(evaluation, "player", jv_invalid());
	if (!connect_player(evaluation, run) && !named && is_program(model))
		return refuse_program(model, "--model", err);
	return 0;
}

int recall_evaluation(jv *out, jv run, jv flags, struct error *err)
{
	static const char *const keys[] = { "name", "max_steps", NULL };
	jv evaluation = jv_object(), rest = json_is_object(flags) ? jv_copy(flags) : jv_object();
	jv judge = json_get(json_get(run, "judge"), "model"), set = json_get(run, "task_set");
	jv statics_name = json_get(json_get(run, "statics"), "task_name"), pin = jv_invalid();
	int result = 0;

	copy_given(&evaluation, run, keys);
	if (json_is_text(statics_name))
		json_set(&evaluation, "statics_name", jv_copy(statics_name));
	json_set(&evaluation, "thinking",
		 jv_copy(json_get(json_get(run, "statics"), "allow_thinking")));
	if (json_is_text(judge))
		json_set(&evaluation, "judge_model", jv_copy(judge));
	if (is_program(judge) && !json_given(json_get(flags, "judge_model")))
		result = refuse_program(judge, "--judge-model", err);
	if (result < 0 || recall_model(&evaluation, &rest, run, err) < 0 ||
	    player_apply(&evaluation, rest, NULL, err) < 0 ||
	    (json_is_object(set) && task_set_pin(&pin, set, err) < 0)) {
		jv_free(evaluation);
		result = -1;
	} else {
		json_set(&evaluation, "task_set", pin);
		*out = evaluation;
	}
	jv_free(rest);
	return result;
}

/* The records that predict read when the run was made. */
struct records {
	struct stream base;
	struct stream *snapshot;
	jv run, evaluation; /* borrowed */
	jv tasks_seen;
	int skipped_sent;
};

static int next_record(jv *out, struct stream *base, struct error *err)
{
	struct records *self = (struct records *)base;
	jv skipped = json_at(json_get(self->run, "skipped_members"), self->skipped_sent);

	if (jv_is_valid(skipped)) {
		self->skipped_sent++;
		*out = item_of_skipped(skipped);
		return 1;
	}

	int got = stream_next(out, self->snapshot, err);

	base->name = self->snapshot->name;
	base->line = self->snapshot->line;
	if (got <= 0)
		return got;
	if (images_restore(*out, &self->tasks_seen, err) < 0) {
		jv_free(*out);
		return -1;
	}
	json_set(out, "evaluation", jv_copy(self->evaluation));
	json_set(out, "total", jv_copy(json_get(self->run, "total")));
	json_set(out, "selection", jv_copy(json_get(self->run, "selection")));
	return 1;
}

int recall_item_set(struct item_set *out, struct repo *repo, jv run, jv evaluation,
		    struct error *err)
{
	struct records records = { .base.next = next_record,
				   .run = run,
				   .evaluation = evaluation,
				   .tasks_seen = jv_object() };
	int result = 0;

	if (stored_cache_tasks(repo, run, err) < 0 ||
	    stored_lines(&records.snapshot, repo, run, STORED_SNAPSHOT, err) < 0 ||
	    item_set_read(out, &records.base, jv_invalid(), err) < 0)
		result = -1;
	jv_free(records.tasks_seen);
	stream_free(records.snapshot);
	return result;
}

static int copy_lines(struct repo *repo, jv run, enum stored_part part, const char *directory,
		      const char *name, struct error *err)
{
	char *path = path_join(directory, name);
	struct stream *lines = NULL;
	struct writer *file = NULL;
	int got = stored_lines(&lines, repo, run, part, err) < 0 ? -1
								 : writer_create(&file, path, err);
	jv line;

	while (got == 0 && (got = stream_next(&line, lines, err)) > 0) {
		got = writer_record(file, line, err);
		jv_free(line);
	}
	if (got == 0)
		got = writer_commit(file, false, err);
	writer_free(file);
	stream_free(lines);
	free(path);
	return got;
}

static int copy_files(struct repo *repo, jv run, enum stored_part part, const char *directory,
		      int (*save)(const char *, jv, struct error *), struct error *err)
{
	struct stream *lines = NULL;
	int got = stored_lines(&lines, repo, run, part, err);
	jv line;

	while (got == 0 && (got = stream_next(&line, lines, err)) > 0) {
		got = save(directory, line, err);
		jv_free(line);
	}
	stream_free(lines);
	return got;
}

static int copy_tasks(jv run, const char *directory, struct error *err)
{
	int result = 0;
	jv task;

	json_each(json_get(run, "tasks"), i, task) {
		char *name = name_slug(json_get_text(task, "folder", "")), *cached = NULL;
		char *path = xformat("%s/" RUN_TASKS_FOLDER "/%s", directory, name);

		if (result == 0 && !file_exists(path) &&
		    (result = folder_cached(&cached, json_get_text(task, "digest", ""), err)) == 0)
			result = folder_copy(cached, path, err);
		free(cached);
		free(path);
		free(name);
	}
	return result;
}

static int fill(struct repo *repo, jv run, const char *directory, struct error *err)
{
	const char *tree = json_get_text(run, "directory", NULL);
	jv metrics = json_get(run, "metrics"), meta = jv_invalid();
	bool failed =
		(tree ? run_read_meta(&meta, tree, err)
		      : repo_read_json(&meta, repo, json_get_text(run, "commit", ""), RUN_META_FILE,
				       err)) < 0 ||
		stored_cache_tasks(repo, run, err) < 0 || copy_tasks(run, directory, err) < 0 ||
		copy_lines(repo, run, STORED_SNAPSHOT, directory, RUN_SNAPSHOT_FILE, err) < 0 ||
		copy_files(repo, run, STORED_PREDICTIONS, directory, reply_save, err) < 0 ||
		copy_files(repo, run, STORED_JUDGEMENTS, directory, judgements_save, err) < 0 ||
		(json_given(metrics) &&
		 (copy_lines(repo, run, STORED_SCORES, directory, RUN_SCORES_FILE, err) < 0 ||
		  run_save(directory, RUN_METRICS_FILE, metrics, err) < 0)) ||
		run_save(directory, RUN_META_FILE, meta, err) < 0;

	jv_free(meta);
	return failed ? -1 : 0;
}

int recall_directory(struct repo *repo, jv run, const char *to, struct error *err)
{
	char *parent = path_directory(to);
	char *draft = writer_draft_path(parent);
	struct error ignored = ERROR_INIT;
	struct run *working = NULL;
	int result = 0;

	/* Opening it gives it its .gitignore. */
	if (run_open(&working, draft, 0, err) < 0 || fill(repo, run, draft, err) < 0 ||
	    file_rename(draft, to, err) < 0)
		result = -1;
	run_free(working);
	directory_remove(draft, &ignored);
	free(draft);
	free(parent);
	return result;
}

int recall_over(struct repo *repo, jv run, struct run *working, struct error *err)
{
	const char *directory = working->directory;

	if (stored_cache_tasks(repo, run, err) < 0 || run_retire(working, true, err) < 0 ||
	    fill(repo, run, directory, err) < 0)
		return -1;
	return run_read_meta(&working->meta, directory, err);
}
