#include "eval/intact.h"

#include <stdlib.h>

#include "base/file.h"
#include "eval/stored.h"
#include "run/begin.h"
#include "run/judgements.h"
#include "run/replies.h"
#include "score/metrics.h"
#include "store/runs.h"

static bool has_file(const char *directory, const char *prefix, int64_t index)
{
	char *path = reply_path(directory, prefix, index);
	bool found = file_exists(path);

	free(path);
	return found;
}

/* Returns 1 and sets *out to {commit} for the run's last commit. */
static int find_commit(jv *out, struct repo *repo, jv meta, struct error *err)
{
	jv places, place;

	if (runs_list(&places, repo, json_get_text(meta, "name", ""), err) < 0)
		return -1;
	json_each(places, i, place) {
		if (json_equal(json_get(place, "run_id"), json_get(meta, "run_id")))
			json_replace(out, jv_copy(place));
	}
	jv_free(places);
	return jv_is_valid(*out);
}

static int restore_replies(int64_t *count, struct repo *repo, jv recorded, const char *directory,
			   struct error *err)
{
	struct stream *replies = NULL;
	int got = stored_lines(&replies, repo, recorded, STORED_PREDICTIONS, err);
	jv reply;

	while (got == 0 && (got = stream_next(&reply, replies, err)) > 0) {
		int64_t index = json_get_count(reply, "index");
		bool is_lacking = index >= 0 && !has_file(directory, REPLY_PREFIX, index) &&
				  !has_file(directory, ERROR_PREFIX, index);

		got = is_lacking ? reply_save(directory, reply, err) : 0;
		*count += is_lacking;
		jv_free(reply);
	}
	stream_free(replies);
	return got;
}

static int restore_judgements(struct repo *repo, jv recorded, const char *directory,
			      struct error *err)
{
	struct stream *lines = NULL;
	int got = stored_lines(&lines, repo, recorded, STORED_JUDGEMENTS, err);
	jv line;

	while (got == 0 && (got = stream_next(&line, lines, err)) > 0) {
		int64_t index = json_get_count(line, "index");

		got = index < 0 || has_file(directory, JUDGEMENT_PREFIX, index)
			      ? 0
			      : judgements_save(directory, line, err);
		jv_free(line);
	}
	stream_free(lines);
	return got;
}

int intact_restore(struct repo *repo, const struct run *run, struct error *err)
{
	jv recorded = jv_invalid(), meta = jv_invalid();
	int got = find_commit(&recorded, repo, run->meta, err);
	int64_t count = 0;

	if (got > 0 && repo_read_json(&meta, repo, json_get_text(recorded, "commit", ""),
				      RUN_META_FILE, err) < 0)
		got = -1;
	/* `retry --failed` removes replies on purpose, and a lower total means fewer items. */
	if (got > 0 &&
	    json_equal(json_get(meta, "retried_failed"), json_get(run->meta, "retried_failed")) &&
	    json_get_count(meta, "total") <= json_get_count(run->meta, "total") &&
	    (restore_replies(&count, repo, recorded, run->directory, err) < 0 ||
	     restore_judgements(repo, recorded, run->directory, err) < 0))
		got = -1;
	if (count)
		warning("%lld of the replies in '%s' had been removed, and are restored from the "
			"run's commit",
			(long long)count, run->directory);
	jv_free(meta);
	jv_free(recorded);
	return got;
}

/* Returns what has happened to the reply, which may be absent, since it got its verdict; or NULL.
 */
static const char *mismatch_of(jv reply, jv verdict, const char *directory)
{
	int64_t scored = json_get_count(verdict, "index");

	if (json_get_count(reply, "index") != scored)
		return "has been removed since it was scored";
	if (json_given(json_get(verdict, "judging")) &&
	    !has_file(directory, JUDGEMENT_PREFIX, scored))
		return "has lost its judge's reply";

	jv fresh = metrics_verdict(reply);
	bool is_same =
		json_equal(json_get(fresh, "reply_digest"), json_get(verdict, "reply_digest"));

	jv_free(fresh);
	return is_same ? NULL : "has been changed since it was scored";
}

static int check_verdicts(struct stream *verdicts, struct stream *replies, const char *directory,
			  struct error *err)
{
	jv verdict = jv_invalid(), reply = jv_invalid();
	int got = stream_next(&verdict, verdicts, err);
	const char *why = NULL;
	bool has_unscored = false;

	while (got >= 0 && !why && (got = stream_next(&reply, replies, err)) > 0) {
		if (!jv_is_valid(verdict) ||
		    json_get_count(reply, "index") < json_get_count(verdict, "index")) {
			has_unscored = true;
		} else if (!(why = mismatch_of(reply, verdict, directory))) {
			json_replace(&verdict, jv_invalid());
			got = stream_next(&verdict, verdicts, err);
		}
		json_replace(&reply, jv_invalid());
	}
	if (got >= 0 && jv_is_valid(verdict))
		got = error_set(err, "the reply to item %lld in '%s' %s",
				(long long)json_get_count(verdict, "index"), directory,
				why ? why : mismatch_of(jv_invalid(), verdict, directory));
	jv_free(verdict);
	return got < 0 ? -1 : has_unscored;
}

int intact_check_scores(const struct run *run, struct error *err)
{
	struct stream *replies = NULL, *verdicts = NULL;
	int got = -1;

	if (!run_has(run->directory, RUN_SCORES_FILE))
		return 1;
	if (replies_open(&replies, run->directory, true, err) == 0 &&
	    run_lines(&verdicts, run->directory, RUN_SCORES_FILE, err) == 0)
		got = check_verdicts(verdicts, replies, run->directory, err);
	stream_free(verdicts);
	stream_free(replies);
	return got;
}
