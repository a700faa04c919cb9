#include "job/shard_split.h"

#include <math.h>
#include <stdlib.h>

#include "base/file.h"
#include "model/budget.h"
#include "run/begin.h"
#include "run/copy.h"
#include "run/parts.h"
#include "run/shard.h"
#include "run/workdir.h"
#include "stage/selection.h"

/* What the stored replies have cost. */
struct spending {
	int64_t count;
	jv prices;
	/* By shard, from 1; the first is for the whole run. The second list includes judges. */
	struct budget *tested, *all;
};

static int add_spending(void *context, jv record, struct error *err)
{
	const struct spending *self = context;
	int64_t places[] = { 0, 1 + json_get_count(record, "index") % self->count };
	jv judgement;

	(void)err;
	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		budget_spend(&self->tested[places[i]], record, self->prices);
		budget_spend(&self->all[places[i]], record, self->prices);
		json_each(json_get(record, "judgements"), j, judgement)
			budget_spend(&self->all[places[i]], judgement, jv_invalid());
	}
	return 0;
}

/* A shard counts its stored replies, so it gets their cost and its part of what is left. */
static void divide(jv *evaluation, const char *key, double all_spent, double own_spent,
		   int64_t count)
{
	double limit = json_number(json_get(*evaluation, key));

	if (!isnan(limit))
		json_set(evaluation, key,
			 json_from_number(own_spent + fmax(limit - all_spent, 0) / (double)count));
}

/* The evaluation, with the limits that hold for the whole run cut down to one shard's part. */
static jv divide_limits(jv whole, const struct spending *spending, struct shard shard)
{
	const struct budget *spent = spending->tested, *own = &spent[shard.index];
	jv part = jv_copy(whole);

	divide(&part, "rpm", 0, 0, shard.count);
	divide(&part, "tpm", 0, 0, shard.count);
	divide(&part, "max_cost", spent->cost, own->cost, shard.count);
	divide(&part, "budget", spending->all->cost, spending->all[shard.index].cost, shard.count);
	divide(&part, "max_tokens_total", spent->tokens, own->tokens, shard.count);
	return part;
}

/* What a shard's records share, and a snapshot leaves out. */
static jv shared_fields(const struct run *run, jv evaluation, struct shard shard)
{
	jv meta = run_meta(run);
	jv place = JSON_OBJECT({ "index", json_from_count(shard.index) },
			       { "count", json_from_count(shard.count) },
			       { "snapshot", jv_copy(json_get(meta, "run_id")) });

	return JSON_OBJECT({ "selection", json_with(json_get(meta, "selection"), "shard", place) },
			   { "total", jv_copy(json_get(meta, "total")) },
			   { "evaluation", jv_copy(evaluation) });
}

/* Writes the shard's records to `path`, and puts its items on `share`. */
static int write_records(const char *path, struct spool *share, const struct item_set *item_set,
			 struct shard shard, jv fields, struct error *err)
{
	struct writer *file = NULL;
	int result = writer_create(&file, path, err);
	jv item;

	for (int64_t index = 0; result == 0 && index < spool_end(item_set->items); index++) {
		if (!shard_holds(shard, index) || !spool_has(item_set->items, index) ||
		    (result = spool_get(&item, item_set->items, index, err)) < 0)
			continue;
		result = spool_put(share, index, item, err);
		item = jv_object_merge(item, jv_copy(fields));
		if (result == 0)
			result = writer_record(file, item, err);
		jv_free(item);
	}
	if (result == 0)
		result = writer_commit(file, true, err);
	writer_free(file);
	return result;
}

/* Begins the shard's run, with the replies that its items have already. */
static int hand_over(const struct run *run, const char *directory, struct spool *share, jv fields,
		     struct error *err)
{
	jv meta = json_with(run_meta(run), "run_id", jv_invalid());
	struct run *part = NULL;
	int result = 0;

	json_set(&meta, "selection", jv_copy(json_get(fields, "selection")));
	if (run_open(&part, directory, RUN_PREDICTING, err) < 0 ||
	    run_begin(part, meta, share, err) < 0 ||
	    run_copy_replies(part, run, &(struct copy){ COPY_LATEST, share, .is_share = true },
			     err) < 0)
		result = -1;
	run_free(part);
	jv_free(meta);
	return result;
}

static int split_one(const struct run *run, const struct item_set *item_set, jv evaluation,
		     struct shard shard, struct error *err)
{
	char *directory =
		xformat("%s/" SHARDS_FOLDER "/%lld", run_directory(run), (long long)shard.index);
	char *records = xformat("%s.jsonl", directory);
	jv fields = shared_fields(run, evaluation, shard);
	struct spool *share = NULL;
	bool failed = directory_make(directory, err) < 0 || spool_new(&share, err) < 0 ||
		      write_records(records, share, item_set, shard, fields, err) < 0 ||
		      hand_over(run, directory, share, fields, err) < 0;

	spool_free(share);
	jv_free(fields);
	free(records);
	free(directory);
	return failed ? -1 : 0;
}

int shards_split(const struct run *run, const struct item_set *item_set, int64_t count,
		 struct error *err)
{
	jv prices = json_get(item_set->evaluation, "prices");
	struct budget *budgets = xalloc(2 * ((size_t)count + 1) * sizeof(*budgets));
	struct spending spending = { count,
				     json_given(prices) ? prices
							: json_get(run_meta(run), "prices"),
				     budgets, budgets + count + 1 };
	int result = run_each(run, RUN_REPLIES, add_spending, &spending, err) < 0
			     ? -1
			     : run_each(run, RUN_JUDGEMENTS, add_spending, &spending, err);

	for (struct shard shard = { 1, count }; result == 0 && shard.index <= count;
	     shard.index++) {
		jv evaluation = divide_limits(item_set->evaluation, &spending, shard);

		result = split_one(run, item_set, evaluation, shard, err);
		jv_free(evaluation);
	}
	free(budgets);
	return result;
}

/* A node may have had another base URL in its environment, or another checkout. */
int shard_collect_one(struct run *run, const struct run *shard, struct spool *items,
		      struct error *err)
{
	if (run_note_source(run, run_meta(shard), err) < 0)
		return -1;
	return run_copy_replies(run, shard, &(struct copy){ COPY_LATEST, .items = items }, err);
}

struct collecting {
	struct run *run;
	char *folder;
	struct spool *items;
};

static int collect_entry(void *context, const char *name, struct error *err)
{
	const struct collecting *self = context;
	char *directory = path_join(self->folder, name);
	struct run *shard = NULL;
	int result = run_read_directory(&shard, directory, err);

	if (run_is_held(directory))
		result = error_set(err, "the shard in '%s' is still running; wait for it to end",
				   directory);
	else if (shard && !json_equal(json_get(run_shard(run_meta(shard)), "snapshot"),
				      json_get(run_meta(self->run), "run_id")))
		result = error_set(err, "'%s' is a shard of another run; move it away", directory);
	else if (shard)
		result = shard_collect_one(self->run, shard, self->items, err);
	run_free(shard);
	free(directory);
	return result;
}

int shards_collect(struct run *run, struct error *err)
{
	struct collecting self = { .run = run,
				   .folder = path_join(run_directory(run), SHARDS_FOLDER) };
	bool failed = run_spool(&self.items, run, RUN_ITEMS, err) < 0 ||
		      run_invalidate(run, err) < 0 ||
		      directory_each(self.folder, collect_entry, &self, err) < 0 ||
		      run_sync(run, err) < 0 || directory_remove(self.folder, err) < 0;

	spool_free(self.items);
	free(self.folder);
	return failed ? -1 : 0;
}

int shards_check_collected(const struct run *run, struct error *err)
{
	if (!file_exists_in(run_directory(run), SHARDS_FOLDER))
		return 0;
	error_format(err, "the run in '%s' has been split among Slurm's jobs", run_directory(run));
	return error_hint(err,
			  "wait for them or, if they have ended, run: assay merge --output '%s'",
			  run_directory(run));
}
