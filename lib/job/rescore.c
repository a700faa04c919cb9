#include "job/rescore.h"

#include <stdlib.h>
#include <string.h>

#include "base/interrupt.h"
#include "eval/history.h"
#include "eval/items.h"
#include "eval/recall.h"
#include "eval/record.h"
#include "job/carry.h"
#include "model/model.h"
#include "run/begin.h"
#include "run/meta.h"
#include "run/shard.h"
#include "spec/ref.h"
#include "spec/revision.h"
#include "store/runs.h"

struct working {
	const struct rescoring *asked;
	jv old, new;
	jv evaluation;
	struct repo *repo; /* NULL unless the run is to be recorded */
	char *directory, *branch;
	struct carry carry;
	struct run *run;
	struct scoring *scoring;
};

static int check_run(jv run, struct error *err)
{
	if (run_is_shard(run)) {
		error_format(err, "this is one shard of a run");
		return error_hint(err, "join the shards with 'assay merge', and rescore the whole");
	}
	if (strcmp(json_get_text(run, "status", ""), "running") == 0) {
		error_format(err, "the run is still going");
		return error_hint(err, "let it end first; 'assay evaluation wait' does that");
	}
	return 0;
}

static int make_evaluation(struct working *work, struct error *err)
{
	jv given = work->asked->args.flags;
	jv flags = json_is_object(given) ? jv_copy(given) : jv_object();
	struct buf changes = BUF_INIT;

	/* A model that is not called need not be vouched for. */
	if (!work->asked->predict_changed && !json_given(json_get(flags, "model")))
		json_set(&flags, "model", jv_copy(json_get(work->old, "model")));

	int result = recall_evaluation(&work->evaluation, work->old, flags, err);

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
	const struct carry *carry = &work->carry;
	const char *origin = json_get_text(carry->first_changed, "origin", NULL);

	if (!work->asked->predict_changed && carry->changed) {
		error_format(
			err,
			"no stored reply answers %lld of the %lld items, since their prompts or "
			"sandboxes are new or changed; the first is item %lld%s%s",
			(long long)carry->changed, (long long)carry->changed + carry->kept,
			(long long)json_get_count(carry->first_changed, "index"),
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
	static const char *const dropped[] = { "format",  "run_id", "assay_version", "status",
					       "metrics", "commit", "branch",	     "directory" };
	static const char *const renewed[] = { "judge",	  "total",	"tasks",
					       "statics", "provenance", NULL };
	const struct carry *carry = &work->carry;
	jv about = item_set_describe(&carry->item_set), rescore = jv_object();
	jv meta = jv_object_merge(jv_copy(work->old), json_pick(about, renewed));

	for (size_t i = 0; i < ARRAY_SIZE(dropped); i++)
		json_set(&meta, dropped[i], jv_invalid());
	run_withdraw_pass(&meta);
	revision_set(&meta, REVISION_CURRENT);
	json_set(&rescore, "of", jv_copy(json_get(work->old, "run_id")));
	json_set(&rescore, "date", run_date_now());
	json_set(&rescore, "kept", json_from_count(carry->kept));
	json_set(&rescore, "changed", json_from_count(carry->changed));
	json_set(&rescore, "dropped", json_from_count(carry->dropped));
	json_set(&meta, "rescore", rescore);
	jv_free(about);
	return meta;
}

static int begin(struct working *work, struct error *err)
{
	if ((work->repo && runs_check(work->repo, work->branch, err) < 0) ||
	    run_open(&work->run, work->directory, RUN_PREDICTING | RUN_SCORING, err) < 0 ||
	    record_and_retire(work->repo, work->run, err) < 0)
		return -1;

	jv meta = new_meta(work);
	int result = run_begin(work->run, meta, work->carry.item_set.items, err);

	jv_free(meta);
	return result < 0 ? -1 : carry_save(&work->carry, work->directory, err);
}

static int read_again(struct item_set *out, void *context, const char *resumed, struct error *err)
{
	const struct working *work = context;

	(void)resumed;
	return recall_item_set(out, NULL, work->new, work->evaluation, err);
}

/* This takes the place of the note that a run is resumed. */
static int begun(void *context, struct run *run, struct repo *repo, struct error *err)
{
	(void)context;
	(void)run;
	(void)repo;
	(void)err;
	return 0;
}

/* What is left is an unfinished run like any other, though not one that the user knows of. */
static int predict_rest(struct job_result *out, struct working *work, struct job_observer observer,
			struct error *err)
{
	const struct job job = {
		.options = { .output = work->directory,
			     .no_record = !work->repo,
			     .always_resume = true },
		.observer = observer,
		.repo = work->asked->args.repo,
		.evaluation = work->evaluation,
		.read = read_again,
		.begun = begun,
		.context = work,
	};

	work->new = jv_copy(work->run->meta);
	json_set(&work->new, "directory", jv_string(work->directory));
	run_free(work->run);
	work->run = NULL;
	return job_run(out, &job, err) < 0 ? -1 : 1;
}

static bool is_unchanged(const struct working *work, jv metrics)
{
	static const char *const keys[] = { "tasks", "judge" };
	bool same = json_equal(metrics, json_get(work->old, "metrics"));

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		same = same &&
		       json_equal(json_get(work->run->meta, keys[i]), json_get(work->old, keys[i]));
	return same && work->carry.same_items;
}

static int score_kept(struct job_result *out, struct working *work, struct error *err)
{
	jv metrics, commit = jv_null();

	interrupt_catch();
	scoring_keep_in(work->scoring, work->directory);
	if (items_push(work->scoring, work->directory, work->run->meta, err) < 0 ||
	    scoring_finish(&metrics, work->scoring, work->directory, err) < 0)
		return -1;

	const struct error *unscored = scoring_first_error(work->scoring);

	if (!unscored && is_unchanged(work, metrics)) {
		jv_free(metrics);
		return run_retire(work->run, false, err);
	}
	*out = (struct job_result){ .run = history_run(work->run->meta, metrics) };
	jv_free(metrics);
	if (unscored)
		out->first_error = xstrdup(unscored->message);
	if (work->repo && record_run(&commit, work->repo, work->run, &out->stop) < 0) {
		error_format_prefix(&out->stop, "the run is kept in '%s', but not recorded",
				    work->directory);
		out->stopped = true;
	}
	json_set(&out->run, "branch", json_from_text(json_given(commit) ? work->branch : NULL));
	json_set(&out->run, "commit", commit);
	json_set(&out->run, "directory", jv_string(work->directory));
	return 1;
}

static int check_judges(struct working *work, struct error *err)
{
	const struct score_options options = {
		.ask = true,
		.judge_model = json_get_text(work->evaluation, "judge_model", NULL),
		.limits = work->evaluation,
	};

	if (scoring_new(&work->scoring, &options, true, err) < 0)
		return -1;
	return scoring_check_judges(work->scoring, work->carry.item_set.tasks, work->evaluation,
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
	    carry_read(&work->carry, repo, work->old, &work->asked->args, work->evaluation, err) <
		    0)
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
		.repo = rescoring->no_record ? NULL : repo,
		/* Apart from where `create` works, which may hold an unfinished run. */
		.directory = rescoring->output ? xstrdup(rescoring->output)
					       : history_directory(run, "rescored"),
		.branch = history_branch(run),
	};
	int got = run_items(out, &work, repo, observer, err);

	if (got > 0 && carry_flipped(flipped, &work.carry, out->run, err) < 0) {
		warning("the verdicts that flipped cannot be listed: %s", err->message);
		*flipped = jv_null();
	}
	scoring_free(work.scoring);
	run_free(work.run);
	carry_release(&work.carry);
	jv_free(work.new);
	jv_free(work.evaluation);
	free(work.branch);
	free(work.directory);
	return got;
}
