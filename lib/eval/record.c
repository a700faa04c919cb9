#include "eval/record.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/lines.h"
#include "eval/catch_up.h"
#include "eval/history.h"
#include "eval/intact.h"
#include "eval/items.h"
#include "run/replies.h"
#include "run/shard.h"
#include "spec/credentials.h"
#include "spec/ref.h"
#include "store/runs.h"

static int add_file(struct tree *tree, const char *directory, const char *name, struct error *err)
{
	char *path = path_join(directory, name);
	int result = tree_add_file(tree, name, path, false, err);

	free(path);
	return result;
}

static int add_lines(struct tree *tree, const char *folder, const char *directory, const char *name,
		     struct error *err)
{
	char *path = path_join(directory, name);
	struct lines lines = { .fd = file_open(path, err), .limit = 16 * MAX_RECORD_BYTES };
	struct span line;
	int got = lines.fd < 0 ? -1 : 0;

	while (got == 0 && (got = lines_next(&line, &lines, err)) > 0)
		got = tree_add_line(tree, folder, line, err);
	if (lines.fd >= 0)
		close(lines.fd);
	lines_release(&lines);
	free(path);
	return got;
}

/* Consumes replies, and adds to *checksum. */
static int add_replies(uint64_t *checksum, struct tree *tree, const char *folder,
		       struct stream *replies, struct error *err)
{
	struct buf line = BUF_INIT;
	int got = 0;
	jv reply;

	while (got == 0 && (got = stream_next(&reply, replies, err)) > 0) {
		buf_truncate(&line, 0);
		json_print(&line, reply, JSON_COMPACT);
		*checksum += reply_checksum(reply);
		jv_free(reply);
		got = tree_add_line(tree, folder, span_of_buf(&line), err);
	}
	stream_free(replies);
	buf_release(&line);
	return got;
}

struct task_copy {
	struct tree *tree;
	const char *folder;
};

static int add_task_file(void *context, const char *relative, const char *path, bool executable,
			 struct error *err)
{
	const struct task_copy *copy = context;
	char *inside = path_join(copy->folder, relative);
	int result = tree_add_file(copy->tree, inside, path, executable, err);

	free(inside);
	return result;
}

static int add_tasks(struct tree *tree, const struct run *run, struct error *err)
{
	jv added = jv_object(), task;
	int result = 0;

	json_each(json_get(run->meta, "tasks"), i, task) {
		char *name = name_slug(json_get_text(task, "folder", ""));
		char *folder = path_join(RUN_TASKS_FOLDER, name),
		     *path = path_join(run->directory, folder);

		if (result == 0 && !json_given(json_get(added, name)))
			result = folder_each(path, add_task_file,
					     &(struct task_copy){ tree, folder }, err);
		json_set(&added, name, jv_true());
		free(path);
		free(folder);
		free(name);
	}
	jv_free(added);
	return result;
}

static char *subject_of(jv meta, jv metrics)
{
	long long errors = json_get_count(metrics, "errors"),
		  missing = json_get_count(metrics, "missing");
	struct buf subject = BUF_INIT;

	text_add_line(&subject, json_span(json_get(meta, "name")), 100);
	buf_add_text(&subject, " on ");
	text_add_line(&subject, json_span(json_get(meta, "model")), 100);
	if (json_given(json_get(metrics, "mean")))
		buf_format(&subject, ": %.4f (%lld of %lld)",
			   json_number(json_get(metrics, "mean")),
			   (long long)json_get_count(metrics, "passed"),
			   (long long)json_get_count(metrics, "scored"));
	else
		buf_add_text(&subject, ": no score");
	if (errors > 0 || missing > 0)
		buf_format(&subject, ", incomplete: %lld in error, %lld missing", errors, missing);
	return buf_detach(&subject);
}

static int fill_tree(uint64_t *checksum, struct tree *tree, const struct run *run, bool scored,
		     struct error *err)
{
	const char *directory = run->directory;
	struct stream *replies;

	if (add_file(tree, directory, RUN_META_FILE, err) < 0 || add_tasks(tree, run, err) < 0 ||
	    add_lines(tree, "snapshot", directory, RUN_SNAPSHOT_FILE, err) < 0 ||
	    replies_open(&replies, directory, true, err) < 0 ||
	    add_replies(checksum, tree, "predictions", replies, err) < 0 ||
	    judgements_open(&replies, directory, err) < 0 ||
	    add_replies(checksum, tree, "judgements", replies, err) < 0)
		return -1;
	if (scored && (add_file(tree, directory, RUN_METRICS_FILE, err) < 0 ||
		       add_lines(tree, "scores", directory, RUN_SCORES_FILE, err) < 0))
		return -1;
	return 0;
}

/* `expected` may be NULL. */
static int record(jv *out, struct repo *repo, const struct run *run, const uint64_t *expected,
		  struct error *err)
{
	jv metrics;

	if (run_is_shard(run->meta)) {
		error_format(err, "'%s' holds a shard, and only whole runs are recorded",
			     run->directory);
		return error_hint(err, "first run: assay merge DIR... --output DIR");
	}
	if (run_read(&metrics, run->directory, RUN_METRICS_FILE, err) < 0)
		return -1;
	/* Replies that cannot be scored were paid for all the same. */
	if (!jv_is_valid(metrics) &&
	    items_score(&metrics, run->directory, run->meta, true, err) < 0) {
		if (err->system_code)
			return -1;
		warning("the run is recorded without scores: %s", err->message);
	}

	char *branch = history_branch(run->meta);
	char *subject = subject_of(run->meta, metrics);
	struct tree *tree = tree_new(repo);
	uint64_t checksum = 0;
	int result = fill_tree(&checksum, tree, run, jv_is_valid(metrics), err);

	if (result < 0 && err->system_code == ERROR_HOLDS_SECRET)
		error_format_hint(err,
				  "if it is in the task or its rows, 'assay evaluation rescore %s "
				  "--task TASK' records the replies with the task as it is now; if "
				  "it is in a reply, remove that reply's file and resume",
				  run->directory);
	if (result == 0 && expected && checksum != *expected)
		result = 1;
	if (result == 0)
		result = runs_commit(out, repo, branch, tree, subject,
				     json_get_text(run->meta, "run_id", ""), err);
	if (result == 0) {
		runs_forget_directory(repo, run->directory);
		catch_up_note_commit(run->directory, *out);
	}
	tree_free(tree);
	free(subject);
	free(branch);
	jv_free(metrics);
	return result;
}

/* Removes totals that leave out some of the stored replies, so that they are worked out again. */
static int check_totals(const struct run *run, struct error *err)
{
	int got = run_has(run->directory, RUN_METRICS_FILE) ? intact_check_scores(run, err) : 0;

	if (got > 0) {
		warning("some of the replies in '%s' have no verdict, so all are scored again",
			run->directory);
		return run_remove(run->directory, RUN_METRICS_FILE, err);
	}
	if (got < 0 && !err->system_code)
		return error_hint(err, "undo that; or remove " RUN_METRICS_FILE
				       " there, to have the replies scored as they are now");
	return got;
}

int record_run(jv *out, struct repo *repo, const struct run *run, struct error *err)
{
	if (intact_restore(repo, run, err) < 0 || check_totals(run, err) < 0)
		return -1;
	return record(out, repo, run, NULL, err);
}

int record_as_scored(jv *out, struct repo *repo, const struct run *run, uint64_t checksum,
		     struct error *err)
{
	return record(out, repo, run, &checksum, err);
}

/* Returns 1 if the directory has been tampered with, and the run's commit is to stand as it is. */
static int record_earlier(struct repo *repo, const struct run *run, struct error *err)
{
	int has_commit = intact_restore(repo, run, err), result;
	jv commit = jv_invalid();

	if (has_commit < 0)
		return -1;
	result = check_totals(run, err);
	if (result < 0 && !has_commit && !err->system_code) {
		warning("%s, so the run is scored again", err->message);
		result = run_remove(run->directory, RUN_METRICS_FILE, err);
	}
	if (result == 0)
		result = record(&commit, repo, run, NULL, err);
	jv_free(commit);
	if (result < 0 && err->system_code == ERROR_HOLDS_SECRET) {
		warning("the files of the earlier run in '%s' go to earlier/, because %s",
			run->directory, err->message);
		return 1;
	}
	if (result == 0 || !has_commit || (err->system_code && err->system_code != ENOENT))
		return result;
	warning("%s; that run stays as it was committed, and its files go to earlier/",
		err->message);
	return 1;
}

int record_and_retire(struct repo *repo, struct run *run, struct error *err)
{
	if (!jv_is_valid(run->meta))
		return 0;

	int is_kept = repo && !run_is_shard(run->meta) ? record_earlier(repo, run, err) : 1;

	if (is_kept < 0)
		return error_prefix(err, "the earlier run in '%s' must be recorded first",
				    run->directory);
	return run_retire(run, is_kept, err);
}
