#include "eval/shard_split.h"

#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "model/budget.h"
#include "run/begin.h"
#include "run/meta.h"
#include "run/replies.h"
#include "run/shard.h"
#include "stage/selection.h"

/* Adds up what the stored replies have cost: in spent[0] all, and in spent[I] those of shard I. */
static int count_spent(struct budget *spent, const struct run *run, jv prices, int64_t count,
		       struct error *err)
{
	struct stream *replies = NULL;
	int got = replies_open(&replies, run->directory, false, err);
	jv reply;

	prices = json_given(prices) ? prices : json_get(run->meta, "prices");
	while (got >= 0 && (got = stream_next(&reply, replies, err)) > 0) {
		struct budget *own = &spent[1 + json_get_count(reply, "index") % count];

		spent->prices = own->prices = prices;
		budget_spend(spent, reply);
		budget_spend(own, reply);
		jv_free(reply);
	}
	stream_free(replies);
	return got;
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
static jv divide_limits(jv whole, const struct budget *spent, struct shard shard)
{
	const struct budget *own = &spent[shard.index];
	jv part = jv_copy(whole);

	divide(&part, "rpm", 0, 0, shard.count);
	divide(&part, "tpm", 0, 0, shard.count);
	divide(&part, "max_cost", spent->cost, own->cost, shard.count);
	divide(&part, "max_tokens_total", spent->tokens, own->tokens, shard.count);
	return part;
}

/* What a shard's records share, and a snapshot leaves out. */
static jv shared_fields(const struct run *run, jv evaluation, struct shard shard)
{
	jv fields = jv_object(), selection = jv_copy(json_get(run->meta, "selection")),
	   place = jv_object();

	json_set(&place, "index", json_from_count(shard.index));
	json_set(&place, "count", json_from_count(shard.count));
	json_set(&place, "snapshot", jv_copy(json_get(run->meta, "run_id")));
	json_set(&selection, "shard", place);
	json_set(&fields, "selection", selection);
	json_set(&fields, "total", jv_copy(json_get(run->meta, "total")));
	json_set(&fields, "evaluation", jv_copy(evaluation));
	return fields;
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
	jv meta = jv_copy(run->meta);
	struct run *part = NULL;
	int result = 0;

	json_set(&meta, "run_id", jv_invalid());
	json_set(&meta, "selection", jv_copy(json_get(fields, "selection")));
	if (run_open(&part, directory, RUN_PREDICTING, err) < 0 ||
	    run_begin(part, meta, share, err) < 0 ||
	    run_copy_replies(run->directory, directory, share, true, err) < 0)
		result = -1;
	run_free(part);
	jv_free(meta);
	return result;
}

static int split_one(const struct run *run, const struct item_set *item_set, jv evaluation,
		     struct shard shard, struct error *err)
{
	char *directory =
		xformat("%s/" SHARDS_FOLDER "/%lld", run->directory, (long long)shard.index);
	char *records = xformat("%s.jsonl", directory);
	jv fields = shared_fields(run, evaluation, shard);
	struct spool *share = NULL;
	int result = 0;

	if (directory_make(directory, err) < 0 || spool_new(&share, err) < 0 ||
	    write_records(records, share, item_set, shard, fields, err) < 0 ||
	    hand_over(run, directory, share, fields, err) < 0)
		result = -1;
	spool_free(share);
	jv_free(fields);
	free(records);
	free(directory);
	return result;
}

int shards_split(const struct run *run, const struct item_set *item_set, int64_t count,
		 struct error *err)
{
	struct budget *spent = xalloc(((size_t)count + 1) * sizeof(*spent));
	int result = count_spent(spent, run, json_get(item_set->evaluation, "prices"), count, err);

	for (struct shard shard = { 1, count }; result == 0 && shard.index <= count;
	     shard.index++) {
		jv evaluation = divide_limits(item_set->evaluation, spent, shard);

		result = split_one(run, item_set, evaluation, shard, err);
		jv_free(evaluation);
	}
	free(spent);
	return result;
}

struct stream_state {
	struct run *run;
	char *folder;
	struct spool *items;
};

static int read_snapshot(struct stream_state *gathering, struct error *err)
{
	struct stream *snapshot = NULL;
	int got = run_lines(&snapshot, gathering->run->directory, RUN_SNAPSHOT_FILE, err);
	jv item;

	while (got == 0 && (got = stream_next(&item, snapshot, err)) > 0) {
		got = spool_append(gathering->items, item, err);
		jv_free(item);
	}
	stream_free(snapshot);
	return got;
}

/* A node may have had another base URL in its environment, or another checkout. Borrows shard. */
static int note_shard(struct run *run, jv shard, struct error *err)
{
	jv meta = jv_copy(run->meta);

	meta_note_shard(&meta, shard);

	int result = run_update_meta(run, meta, err);

	jv_free(meta);
	return result;
}

static int gather_one(void *context, const char *name, struct error *err)
{
	const struct stream_state *gathering = context;
	char *directory = path_join(gathering->folder, name);
	jv meta = jv_invalid();
	int result = run_read_meta(&meta, directory, err);

	if (run_is_held(directory))
		result = error_set(err, "the shard in '%s' is still running; wait for it to end",
				   directory);
	else if (jv_is_valid(meta) && !json_equal(json_get(run_shard(meta), "snapshot"),
						  json_get(gathering->run->meta, "run_id")))
		result = error_set(err, "'%s' is a shard of another run; move it away", directory);
	else if (jv_is_valid(meta))
		result = note_shard(gathering->run, meta, err) < 0
				 ? -1
				 : run_copy_replies(directory, gathering->run->directory,
						    gathering->items, false, err);
	jv_free(meta);
	free(directory);
	return result;
}

/* The copies must be on the disk before what they were copied from is removed. */
static int sync_copies(const char *directory, struct error *err)
{
	int fd = file_open(directory, err), result = fd < 0 ? -1 : 0;

	if (fd >= 0 && syncfs(fd) < 0)
		result = error_system(err, "cannot write in '%s'", directory);
	if (fd >= 0)
		close(fd);
	return result;
}

int shards_collect(struct run *run, struct error *err)
{
	struct stream_state gathering = { .run = run,
					  .folder = path_join(run->directory, SHARDS_FOLDER) };
	int result = 0;

	if (spool_new(&gathering.items, err) < 0 || read_snapshot(&gathering, err) < 0 ||
	    run_remove(run->directory, RUN_METRICS_FILE, err) < 0 ||
	    directory_each(gathering.folder, gather_one, &gathering, err) < 0 ||
	    sync_copies(run->directory, err) < 0 || directory_remove(gathering.folder, err) < 0)
		result = -1;
	spool_free(gathering.items);
	free(gathering.folder);
	return result;
}

int shards_check_collected(const struct run *run, struct error *err)
{
	if (!run_has(run->directory, SHARDS_FOLDER))
		return 0;
	error_format(err, "the run in '%s' has been dealt to Slurm's jobs", run->directory);
	return error_hint(err,
			  "wait for them or, if they have ended, run: assay merge --output '%s'",
			  run->directory);
}
