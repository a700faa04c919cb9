#include "job/rescore.h"

#include <stdlib.h>

#include "base/interrupt.h"
#include "job/finish.h"
#include "job/reply_match.h"
#include "job/rerender.h"
#include "job/restore.h"
#include "model/model.h"
#include "run/begin.h"
#include "run/commit.h"
#include "run/extension.h"
#include "run/history.h"
#include "run/items.h"
#include "run/meta.h"
#include "run/replies.h"
#include "run/run.h"
#include "run/shard.h"
#include "run/spending.h"
#include "run/tasks.h"
#include "run/workdir.h"
#include "spec/item.h"
#include "spec/revision.h"
#include "stage/evaluation_args.h"
#include "stage/item_set.h"
#include "stage/render.h"
#include "store/runs.h"

/* A stored run's items rendered anew, and the replies that a rescore keeps for them. */
struct kept_replies {
	struct item_set item_set;
	int64_t count, changed,
		dropped;  /* new items with and without a reply; old ones that are gone */
	jv first_changed; /* the first item without a match */
	bool same_items;  /* no reply's digest has to change; known after kept_replies_save */

	/* By new index. Each is an old index, or -1. */
	struct match {
		int32_t reply; /* the item whose reply answers this one too */
		int32_t row;   /* that item, or else the one of the same row */
	} * matches;
	size_t capacity;
	struct spool *replies, *judgements, *verdicts; /* by old index */
};

/* The rendered items, numbered, each matched with an old one on its way. */
struct matching {
	struct stream base;
	struct kept_replies *kept;
	struct stream *rendered;
	struct reply_match *reply_match;
	bool sampled;
};

/* Returns 1 if the item belongs in the run. Of a sample's dataset, those do that were drawn. */
static int match(jv *item, struct matching *self, struct error *err)
{
	struct kept_replies *kept = self->kept;
	int64_t index = kept->count + kept->changed, old;

	if (reply_match_take(&old, self->reply_match, *item, err) < 0)
		return -1;

	int64_t row = old < 0 ? reply_match_find_row(self->reply_match, *item) : old;

	if (row < 0 && self->sampled)
		return 0;
	json_set(item, "index", json_from_count(index));
	kept->matches = xgrow(kept->matches, &kept->capacity, (size_t)index, sizeof(struct match));
	kept->matches[index] = (struct match){ (int32_t)old, (int32_t)row };
	if (old >= 0)
		kept->count++;
	else if (!kept->changed++)
		kept->first_changed = jv_copy(*item);
	return 1;
}

static int next_matched(jv *out, struct stream *base, struct error *err)
{
	struct matching *self = (struct matching *)base;
	int got;

	while ((got = stream_next(out, self->rendered, err)) > 0 &&
	       (got = match(out, self, err)) <= 0) {
		jv_free(*out);
		if (got < 0)
			break;
	}
	return got;
}

/* How many of the old run's items go on in the new one, with their replies or not. */
static int64_t count_continued(const struct kept_replies *kept)
{
	bool *seen = NULL;
	size_t capacity = 0;
	int64_t count = 0;

	for (int64_t index = 0; index < kept->count + kept->changed; index++) {
		int32_t old = kept->matches[index].row;

		if (old < 0)
			continue;
		seen = xgrow(seen, &capacity, (size_t)old, sizeof(bool));
		count += !seen[old];
		seen[old] = true;
	}
	free(seen);
	return count;
}

/* Items that the old run never got stay missing, so that the new one cannot look whole. */
static void keep_totals(struct kept_replies *kept, jv run, int64_t stored)
{
	int64_t total = json_get_count(run, "total");
	jv member;

	kept->dropped = stored - count_continued(kept);
	if (total > stored && kept->item_set.total < total)
		kept->item_set.total = total;
	json_replace(&kept->item_set.selection, json_or_null(json_get(run, "selection")));
	json_each(json_get(run, "skipped_members"), i, member)
		json_append(&kept->item_set.skipped, item_of_skipped(member));
}

/* Reads all that is needed of the run, so that its directory may then be used again. The arguments
 * are rerender_open's. */
static int kept_replies_read(struct kept_replies *kept, const struct run *run,
			     const struct evaluation_args *args, jv evaluation, struct error *err)
{
	struct matching matching = {
		.base.next = next_matched,
		.kept = kept,
		.sampled = json_has(json_get(run_meta(run), "selection"), "sample"),
	};
	struct stream *rerendered = NULL;
	int result = -1;

	if (run_cache_tasks(run, err) == 0 &&
	    rerender_open(&rerendered, run, args, evaluation, err) == 0 &&
	    reply_match_new(&matching.reply_match, run, err) == 0) {
		matching.rendered = render_open(rerendered, args->strict);
		result = item_set_read(&kept->item_set, &matching.base, jv_invalid(), err);
	}
	if (result == 0)
		keep_totals(kept, run_meta(run), reply_match_count(matching.reply_match));
	stream_free(matching.rendered);
	stream_free(rerendered);
	reply_match_free(matching.reply_match);
	if (result < 0 || run_spool(&kept->replies, run, RUN_REPLIES, err) < 0 ||
	    run_spool(&kept->judgements, run, RUN_JUDGEMENTS, err) < 0)
		return -1;
	return run_spool(&kept->verdicts, run, RUN_VERDICTS, err);
}

/* Returns 1 and what the spool has for an old item, under its new index. */
static int renumbered(jv *out, struct spool *spool, int64_t old, int64_t index, struct error *err)
{
	if (old < 0 || !spool_has(spool, old))
		return 0;
	if (spool_get(out, spool, old, err) < 0)
		return -1;
	json_set(out, "index", json_from_count(index));
	return 1;
}

static int save_item(struct kept_replies *kept, struct run *run, int64_t index, struct error *err)
{
	jv reply = jv_invalid(), judgements = jv_invalid(), item = jv_invalid();
	int64_t old = kept->matches[index].reply;
	int got = renumbered(&reply, kept->replies, old, index, err);

	if (got > 0 && (got = spool_get(&item, kept->item_set.items, index, err)) == 0) {
		if (!json_equal(json_get(reply, "digest"), json_get(item, "digest")))
			kept->same_items = false;
		json_set(&reply, "digest", jv_copy(json_get(item, "digest")));
		got = run_put(run, RUN_REPLIES, reply, err);
	}
	if (got == 0 && (got = renumbered(&judgements, kept->judgements, old, index, err)) > 0)
		got = run_put(run, RUN_JUDGEMENTS, judgements, err);
	jv_free(item);
	jv_free(judgements);
	jv_free(reply);
	return got;
}

/* Stores the replies and judgements that are kept, in the new run. */
static int kept_replies_save(struct kept_replies *kept, struct run *run, struct error *err)
{
	kept->same_items = true;
	for (int64_t index = 0; index < kept->count + kept->changed; index++) {
		if (save_item(kept, run, index, err) < 0)
			return -1;
	}
	return 0;
}

struct flips {
	const struct kept_replies *kept;
	jv list;
};

static int add_flip(void *context, jv verdict, struct error *err)
{
	struct flips *flips = context;
	const struct kept_replies *kept = flips->kept;
	static const char *const keys[] = { "status", "score", NULL };
	int64_t index = json_get_count(verdict, "index");
	jv old;
	int got = renumbered(&old, kept->verdicts, kept->matches[index].row, index, err);

	if (got <= 0)
		return got;

	jv before = json_pick(old, keys), after = json_pick(verdict, keys);

	if (!json_equal(before, after))
		json_append(&flips->list,
			    JSON_OBJECT({ "index", json_from_count(index) },
					{ "was_index", json_from_count(kept->matches[index].row) },
					{ "task", json_or_null(json_get(verdict, "task_name")) },
					{ "row_id", json_or_null(json_get(verdict, "row_id")) },
					{ "before", jv_copy(before) },
					{ "after", jv_copy(after) }));
	jv_free(after);
	jv_free(before);
	jv_free(old);
	return 0;
}

/* Sets *out to the verdicts of the new run that differ from the old. */
static int kept_replies_flipped(jv *out, const struct kept_replies *kept, jv summary,
				struct error *err)
{
	struct run *run = run_of_summary(NULL, summary);
	struct flips flips = { kept, jv_array() };
	int result = run_each(run, RUN_VERDICTS, add_flip, &flips, err);

	run_free(run);
	return json_return(out, flips.list, result);
}

static void kept_replies_release(struct kept_replies *kept)
{
	item_set_release(&kept->item_set);
	jv_free(kept->first_changed);
	free(kept->matches);
	spool_free(kept->replies);
	spool_free(kept->judgements);
	spool_free(kept->verdicts);
}

struct working {
	const struct rescoring *asked;
	jv old;				 /* its summary */
	struct run *stored, *unfinished; /* the old run; the new one, for a job to read */
	jv evaluation;
	struct repo *repo; /* NULL unless the run is to be recorded */
	char *directory, *branch;
	struct kept_replies kept;
	struct run *run;
	struct dispatcher *dispatcher;
	struct score_stage *scores;
};

static int check_run(jv run, struct error *err)
{
	if (run_is_shard(run)) {
		error_format(err, "this is one shard of a run");
		return error_hint(err, "join the shards with 'assay merge', and rescore the whole");
	}
	if (json_has_text(run, "status", "running")) {
		error_format(err, "the run is still going");
		return error_hint(err, "let it end first; 'assay evaluation wait' does that");
	}
	return 0;
}

static int make_evaluation(struct working *work, struct error *err)
{
	jv flags = json_as_object(work->asked->args.flags);
	struct buf changes = BUF_INIT;

	/* A model that is not called need not be vouched for. */
	if (!work->asked->predict_changed && !json_has(flags, "model"))
		json_set(&flags, "model", jv_copy(json_get(work->old, "model")));

	int result = restore_evaluation(&work->evaluation, work->old, flags, err);

	jv_free(flags);
	if (result == 0)
		meta_describe_model_changes(&changes, work->old, work->evaluation);
	if (!changes.len)
		return result;
	error_format(err, "a run's replies all come from one model and its settings:%s",
		     buf_text(&changes));
	buf_release(&changes);
	return error_hint(err, "'assay evaluation replay' runs it on another");
}

static int check_changed(const struct working *work, struct error *err)
{
	const struct kept_replies *kept = &work->kept;
	const char *origin = json_get_text(kept->first_changed, "origin", NULL);

	if (!work->asked->predict_changed && kept->changed) {
		error_format(
			err,
			"no stored reply answers %lld of the %lld items, since their prompts or "
			"sandboxes are new or changed; the first is item %lld%s%s",
			(long long)kept->changed, (long long)kept->changed + kept->count,
			(long long)json_get_count(kept->first_changed, "index"),
			origin ? ", from " : "", origin ? origin : "");
		return error_hint(err, "pass --predict-changed to ask the model for those alone%s",
				  revision_of(work->old) < REVISION_CURRENT
					  ? "; 'man assay-revisions' lists the prompts that assay "
					    "has corrected since the run"
					  : "");
	}
	return work->asked->predict_changed ? model_check(work->evaluation, err) : 0;
}

/* All that the old run says of its model stands, and so does the date of its replies. */
static jv new_meta(const struct working *work)
{
	static const char *const dropped[] = { "format", "run_id", "assay_version" };
	const struct kept_replies *kept = &work->kept;
	jv about = item_set_describe(&kept->item_set);
	jv meta = jv_object_merge(jv_copy(run_meta(work->stored)),
				  JSON_PICK(about, "judge", "total", "tasks", "provenance"));

	for (size_t i = 0; i < ARRAY_SIZE(dropped); i++)
		json_set(&meta, dropped[i], jv_invalid());
	extension_copy(&meta, about, false);
	if (meta_has_passed_gate(meta))
		json_set(&meta, "gate", jv_invalid());
	revision_set(&meta, REVISION_CURRENT);
	json_set(&meta, "rescore",
		 JSON_OBJECT({ "of", jv_copy(json_get(work->old, "run_id")) },
			     { "date", meta_date_now() }, { "kept", json_from_count(kept->count) },
			     { "changed", json_from_count(kept->changed) },
			     { "dropped", json_from_count(kept->dropped) }));
	jv_free(about);
	return meta;
}

static int begin(struct working *work, struct error *err)
{
	if ((work->repo && runs_check(work->repo, work->branch, err) < 0) ||
	    run_open(&work->run, work->directory, RUN_BOTH_LOCKS, err) < 0 ||
	    run_record_and_retire(work->repo, work->run, err) < 0)
		return -1;

	jv meta = new_meta(work);
	int result = run_begin(work->run, meta, work->kept.item_set.items, err);

	jv_free(meta);
	return result < 0 ? -1 : kept_replies_save(&work->kept, work->run, err);
}

static int read_again(struct item_set *out, void *context, const char *resumed, struct error *err)
{
	const struct working *work = context;

	(void)resumed;
	return restore_item_set(out, work->unfinished, work->evaluation, err);
}

/* The new run lacks some replies, so a job resumes it. */
static int predict_rest(struct job_result *out, struct working *work, struct job_observer observer,
			struct error *err)
{
	const struct job job = {
		.options = { .output = work->directory,
			     .no_record = !work->repo,
			     .always_resume = true,
			     .is_quiet = true },
		.observer = observer,
		.repo = work->asked->args.repo,
		.evaluation = work->evaluation,
		.read = read_again,
		.context = work,
	};

	run_free(work->run);
	work->run = NULL;
	return run_read_directory(&work->unfinished, work->directory, err) < 0 ||
			       job_run(out, &job, err) < 0
		       ? -1
		       : 1;
}

static bool is_unchanged(const struct working *work, jv metrics)
{
	jv meta = run_meta(work->run);

	return work->kept.same_items && json_equal(metrics, json_get(work->old, "metrics")) &&
	       json_equal(json_get(meta, "tasks"), json_get(work->old, "tasks")) &&
	       json_equal(json_get(meta, "judge"), json_get(work->old, "judge"));
}

static int push(void *scores, jv record, struct error *err)
{
	if (score_stage_push(scores, jv_copy(record), err) < 0)
		return error_prefix(err, "item %lld", (long long)json_get_count(record, "index"));
	return score_stage_wait(scores, false, err);
}

static int score_all(struct working *work, struct error *err)
{
	struct stream *records = NULL;
	bool failed =
		run_count_spending(work->dispatcher, work->run, work->evaluation, true, err) < 0 ||
		items_answered(&records, work->run, err) < 0 ||
		stream_each(records, push, work->scores, err) < 0;

	stream_free(records);
	return score_stage_wait(work->scores, true, failed ? ERROR_IGNORED : err) < 0 || failed ? -1
												: 0;
}

static int score_kept(struct job_result *out, struct working *work, struct error *err)
{
	const struct finish how = { .repo = work->repo, .scores = work->scores };

	interrupt_catch();
	score_stage_keep_in(work->scores, work->run);
	if (score_all(work, err) < 0)
		return -1;

	const struct error *unscored = score_stage_first_error(work->scores);
	jv metrics = scoring_metrics(score_stage_scoring(work->scores));
	bool is_same = !unscored && is_unchanged(work, metrics);

	jv_free(metrics);
	if (is_same)
		return run_retire(work->run, false, err);
	*out = (struct job_result){ .first_error = unscored ? xstrdup(unscored->message) : NULL };
	out->stopped = run_finish(&out->run, &out->gate, work->run, &how, &out->stop) < 0;
	return 1;
}

static int check_judges(struct working *work, struct error *err)
{
	const struct score_options options = {
		.judge_model = json_get_text(work->evaluation, "judge_model", NULL),
		.limits = work->evaluation,
	};

	if (dispatcher_new(&work->dispatcher, err) < 0 ||
	    score_stage_new(&work->scores, work->dispatcher, &options, true, err) < 0)
		return -1;
	return score_stage_check_judges(work->scores, work->kept.item_set.tasks, work->evaluation,
					err);
}

static int run_items(struct job_result *out, struct working *work, struct repo *repo,
		     struct job_observer observer, struct error *err)
{
	if (!repo && !work->asked->no_record) {
		error_format(err,
			     "this directory is not in a git repository, where runs are recorded");
		return error_hint(err, "run 'git init', or pass --repo DIR or --no-record");
	}
	if (check_run(work->old, err) < 0 || make_evaluation(work, err) < 0 ||
	    kept_replies_read(&work->kept, work->stored, &work->asked->args, work->evaluation,
			      err) < 0)
		return -1;
	if (check_changed(work, err) < 0 || check_judges(work, err) < 0 || begin(work, err) < 0)
		return -1;
	return work->asked->predict_changed ? predict_rest(out, work, observer, err)
					    : score_kept(out, work, err);
}

int evaluation_rescore(struct job_result *out, jv *flipped, struct repo *repo, jv run,
		       const struct rescoring *rescoring, struct job_observer observer,
		       struct error *err)
{
	struct working work = {
		.asked = rescoring,
		.old = run,
		.stored = run_of_summary(repo, run),
		.repo = rescoring->no_record ? NULL : repo,
		/* Apart from where `create` works, which may hold an unfinished run. */
		.directory = rescoring->output ? xstrdup(rescoring->output)
					       : history_directory(run, "rescored"),
		.branch = run_branch(run),
	};
	int got = run_items(out, &work, repo, observer, err);

	if (got > 0 && kept_replies_flipped(flipped, &work.kept, out->run, err) < 0) {
		warning("the verdicts that flipped cannot be listed: %s", err->message);
		*flipped = jv_null();
	}
	score_stage_free(work.scores);
	dispatcher_free(work.dispatcher);
	run_free(work.run);
	kept_replies_release(&work.kept);
	run_free(work.unfinished);
	run_free(work.stored);
	jv_free(work.evaluation);
	free(work.branch);
	free(work.directory);
	return got;
}
