#include "eval/catch_up.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "eval/history.h"
#include "eval/recall.h"
#include "eval/stored.h"
#include "run/begin.h"
#include "run/judgements.h"
#include "run/meta.h"
#include "run/replies.h"
#include "run/shard.h"
#include "store/runs.h"

/* Names the last commit whose replies the directory has taken in. */
#define BASE_FILE ".base"

struct catching_up {
	struct repo *repo;
	const char *directory;
	struct run *working; /* NULL until something has to be written */
	jv own, standing;    /* the directory's run and its commit, as from eval/history.h */
	jv place;	     /* as from runs_list */
};

static bool is_reply(jv record)
{
	return json_is_text(json_get(record, "output")) && !json_given(json_get(record, "error"));
}

/* One of the directory's files for an item; absent if it is missing or was cut off. */
static jv stored_file(const char *directory, const char *prefix, int64_t index)
{
	char *path = reply_path(directory, prefix, index);
	struct error ignored;
	jv record = jv_invalid();

	file_read_json(&record, path, &ignored);
	free(path);
	return record;
}

static bool has_file(const char *directory, const char *prefix, int64_t index)
{
	jv record = stored_file(directory, prefix, index);
	bool is_there = jv_is_valid(record);

	jv_free(record);
	return is_there;
}

/* Counts the items to which the directory and the standing commit have different replies. */
static int count_conflicts(int64_t *count, const struct catching_up *self, struct error *err)
{
	struct stream *replies = NULL;
	int got = stored_lines(&replies, self->repo, self->standing, STORED_PREDICTIONS, err);
	jv theirs;

	while (got >= 0 && (got = stream_next(&theirs, replies, err)) > 0) {
		jv ours =
			stored_file(self->directory, REPLY_PREFIX, json_get_count(theirs, "index"));

		*count += is_reply(theirs) && is_reply(ours) && !json_equal(ours, theirs);
		jv_free(ours);
		jv_free(theirs);
	}
	stream_free(replies);
	return got;
}

static int open_working(struct catching_up *self, struct error *err)
{
	return self->working ? 0
			     : run_open(&self->working, self->directory,
					RUN_PREDICTING | RUN_SCORING, err);
}

/* Comes before the first reply is taken from a source. The totals no longer hold, and what the
 * source's replies came from becomes a part of the run's record. */
static int begin_taking(struct catching_up *self, jv source, struct error *err)
{
	jv meta = jv_copy(self->working->meta);

	run_withdraw_pass(&meta);
	meta_note_shard(&meta, source);

	int result = run_remove(self->directory, RUN_METRICS_FILE, err) < 0 ||
				     run_remove(self->directory, RUN_SCORES_FILE, err) < 0
			     ? -1
			     : run_update_meta(self->working, meta, err);

	jv_free(meta);
	return result;
}

/* An error is taken only for an agent's work so far, and only where there is nothing yet. */
static bool is_wanted(const struct catching_up *self, jv record)
{
	int64_t index = json_get_count(record, "index");

	if (index < 0 || index >= json_get_count(self->working->meta, "total") ||
	    has_file(self->directory, REPLY_PREFIX, index))
		return false;
	return is_reply(record) || (json_given(json_get(record, "turns")) &&
				    !has_file(self->directory, ERROR_PREFIX, index));
}

/* Sets *indices to the items, as a set, that now have the reply which the source has. */
static int take_replies(jv *indices, int64_t *count, struct catching_up *self, jv source,
			struct error *err)
{
	struct stream *replies = NULL;
	int got = stored_lines(&replies, self->repo, source, STORED_PREDICTIONS, err);
	jv theirs;

	while (got >= 0 && (got = stream_next(&theirs, replies, err)) > 0) {
		long long index = json_get_count(theirs, "index");

		if (is_wanted(self, theirs))
			got = !(*count)++ && begin_taking(self, source, err) < 0
				      ? -1
				      : reply_save(self->directory, theirs, err);

		jv ours = stored_file(self->directory, REPLY_PREFIX, index);

		if (json_equal(ours, theirs))
			*indices = jv_object_set(*indices, jv_string_fmt("%lld", index), jv_true());
		jv_free(ours);
		jv_free(theirs);
	}
	stream_free(replies);
	return got;
}

static int take_judgements(int64_t *count, struct catching_up *self, jv source, jv indices,
			   struct error *err)
{
	struct stream *lines = NULL;
	int got = stored_lines(&lines, self->repo, source, STORED_JUDGEMENTS, err);
	jv line;

	while (got >= 0 && (got = stream_next(&line, lines, err)) > 0) {
		long long index = json_get_count(line, "index");
		jv key = jv_string_fmt("%lld", index);

		if (json_given(json_get_by(indices, key)) &&
		    !has_file(self->directory, JUDGEMENT_PREFIX, index))
			got = !(*count)++ && begin_taking(self, source, err) < 0
				      ? -1
				      : judgements_save(self->directory, line, err);
		jv_free(key);
		jv_free(line);
	}
	stream_free(lines);
	return got;
}

/* Borrows source, another attempt at the run, and stores what it paid for and the directory lacks.
 */
static int take_from(struct catching_up *self, jv source, struct error *err)
{
	jv indices = jv_object();
	int64_t count = 0;
	bool failed = open_working(self, err) < 0 ||
		      take_replies(&indices, &count, self, source, err) < 0 ||
		      take_judgements(&count, self, source, indices, err) < 0;

	jv_free(indices);
	return failed ? -1 : 0;
}

static int retries_of(jv run)
{
	return json_length(json_get(run, "retried_failed"));
}

/* Puts the commit in the directory, and then takes back the replies that only the directory had.
 * Those that a teammate's `retry --failed` has dropped since are not taken back. */
static int start_from_commit(struct catching_up *self, struct error *err)
{
	char *earlier =
		xformat("%s/earlier/%s", self->directory, json_get_text(self->own, "run_id", ""));
	char *older = xformat("%s.%s", earlier, json_get_text(self->standing, "commit", ""));
	jv source = jv_object_set(jv_copy(self->own), jv_string("directory"), jv_string(earlier));
	bool failed = open_working(self, err) < 0 ||
		      (file_exists(earlier) && (directory_remove(older, err) < 0 ||
						file_rename(earlier, older, err) < 0)) ||
		      recall_over(self->repo, self->standing, self->working, err) < 0 ||
		      (retries_of(self->own) == retries_of(self->standing) &&
		       take_from(self, source, err) < 0);

	jv_free(source);
	free(older);
	free(earlier);
	return failed ? -1 : 0;
}

/* Whether the directory was recorded as the standing commit, or has taken that in since. */
static bool descends_from_standing(const struct catching_up *self)
{
	struct error ignored;
	jv base = jv_invalid();

	run_read(&base, self->directory, BASE_FILE, &ignored);

	bool descends = json_equal(json_get(base, "commit"), json_get(self->standing, "commit"));

	jv_free(base);
	return descends;
}

static int join_standing(struct catching_up *self, struct error *err)
{
	int64_t more_items =
		json_get_count(self->own, "total") - json_get_count(self->standing, "total");
	bool descends = descends_from_standing(self);
	int64_t conflicts = 0;

	if (retries_of(self->own) > retries_of(self->standing) || (descends && more_items))
		return 0;
	if (history_is_overtaken(self->repo, self->own, self->standing, self->place))
		return start_from_commit(self, err);
	if (descends)
		return 0;
	if (count_conflicts(&conflicts, self, err) < 0)
		return -1;
	if (more_items > 0 || !conflicts)
		return take_from(self, self->standing, err);
	warning("the commit %.12s has other replies to %lld of the items in '%s', and stands; the "
		"directory's go to earlier/",
		json_get_text(self->standing, "commit", ""), (long long)conflicts, self->directory);
	return start_from_commit(self, err);
}

static int join_rivals(struct catching_up *self, struct error *err)
{
	jv rival, source;
	int result = 0;

	json_each(json_get(self->place, "rivals"), i, rival) {
		if (result < 0 ||
		    (result = history_read_commit(&source, self->repo,
						  json_get_text(rival, "commit", ""), err)) < 0)
			break;
		result = take_from(self, source, err);
		jv_free(source);
	}
	return result;
}

/* Returns 1 if the directory holds a whole run that has been recorded, and that nobody works on. */
static int read_sides(struct catching_up *self, struct error *err)
{
	jv meta = jv_invalid(), places = jv_invalid(), place;
	int result = run_read_meta(&meta, self->directory, err);

	if (jv_is_valid(meta) && !run_is_shard(meta) && !stored_is_tree(self->directory))
		result = runs_list(&places, self->repo, json_get_text(meta, "name", ""), err);
	json_each(places, i, place) {
		if (json_equal(json_get(place, "run_id"), json_get(meta, "run_id")))
			json_replace(&self->place, jv_copy(place));
	}
	if (jv_is_valid(self->place) &&
	    (history_read_commit(&self->standing, self->repo,
				 json_get_text(self->place, "commit", ""), err) < 0 ||
	     history_read_directory(&self->own, self->directory, meta, err) < 0))
		result = -1;
	jv_free(places);
	jv_free(meta);
	return result < 0 ? -1
			  : strcmp(json_get_text(self->own, "status", "running"), "running") != 0;
}

/* Without the note, the next catch_up only has more to read. */
void catch_up_note_commit(const char *directory, jv commit)
{
	jv base = JV_OBJECT(jv_string("commit"), jv_copy(commit));
	struct error ignored;

	run_save(directory, BASE_FILE, base, &ignored);
	jv_free(base);
}

int catch_up(const char *repo_path, const char *directory, struct error *err)
{
	struct catching_up self = { .directory = directory,
				    .own = jv_invalid(),
				    .standing = jv_invalid(),
				    .place = jv_invalid() };
	int got = run_has(directory, RUN_META_FILE) ? repo_open_if_any(&self.repo, repo_path, err)
						    : 0;

	if (self.repo && (got = read_sides(&self, err)) > 0)
		got = join_standing(&self, err) < 0 ? -1 : join_rivals(&self, err);
	if (got == 0 && self.working)
		catch_up_note_commit(directory, json_get(self.standing, "commit"));
	run_free(self.working);
	jv_free(self.place);
	jv_free(self.standing);
	jv_free(self.own);
	repo_free(self.repo);
	return got;
}
