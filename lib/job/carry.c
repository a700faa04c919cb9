#include "job/carry.h"

#include <stdlib.h>

#include "eval/stored.h"
#include "job/reply_match.h"
#include "job/rerender.h"
#include "run/judgements.h"
#include "run/replies.h"
#include "spec/item.h"
#include "stage/render.h"

/* The rendered items, numbered, each matched with an old one on its way. */
struct matching {
	struct stream base;
	struct carry *carry;
	struct stream *rendered;
	struct reply_match *reply_match;
	bool sampled;
};

/* Returns 1 if the item belongs in the run. Of a sample's dataset, those do that were drawn. */
static int match(jv *item, struct matching *self, struct error *err)
{
	struct carry *carry = self->carry;
	int64_t index = carry->kept + carry->changed, old;

	if (reply_match_take(&old, self->reply_match, *item, err) < 0)
		return -1;

	int64_t row = old < 0 ? reply_match_find_row(self->reply_match, *item) : old;

	if (row < 0 && self->sampled)
		return 0;
	json_set(item, "index", json_from_count(index));
	carry->matches =
		xgrow(carry->matches, &carry->capacity, (size_t)index, sizeof(struct match));
	carry->matches[index] = (struct match){ (int32_t)old, (int32_t)row };
	if (old >= 0)
		carry->kept++;
	else if (!carry->changed++)
		carry->first_changed = jv_copy(*item);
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
static int64_t count_continued(const struct carry *carry)
{
	bool *seen = NULL;
	size_t capacity = 0;
	int64_t count = 0;

	for (int64_t index = 0; index < carry->kept + carry->changed; index++) {
		int32_t old = carry->matches[index].row;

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
static void settle(struct carry *carry, jv run, int64_t stored)
{
	int64_t total = json_get_count(run, "total");
	jv member;

	carry->dropped = stored - count_continued(carry);
	if (total > stored && carry->item_set.total < total)
		carry->item_set.total = total;
	json_replace(&carry->item_set.selection, json_or_null(json_get(run, "selection")));
	json_each(json_get(run, "skipped_members"), i, member)
		json_append(&carry->item_set.skipped, item_of_skipped(member));
}

static int read_items(struct carry *carry, struct repo *repo, jv run,
		      const struct evaluation_args *args, jv evaluation, struct error *err)
{
	struct matching matching = {
		.base.next = next_matched,
		.carry = carry,
		.sampled = json_given(json_get(json_get(run, "selection"), "sample")),
	};
	struct stream *mended = NULL;
	int result = -1;

	if (stored_cache_tasks(repo, run, err) == 0 &&
	    rerender_open(&mended, repo, run, args, evaluation, err) == 0 &&
	    reply_match_new(&matching.reply_match, repo, run, err) == 0) {
		matching.rendered = render_open(mended, args->strict);
		result = item_set_read(&carry->item_set, &matching.base, jv_invalid(), err);
	}
	if (result == 0)
		settle(carry, run, reply_match_count(matching.reply_match));
	stream_free(matching.rendered);
	stream_free(mended);
	reply_match_free(matching.reply_match);
	return result;
}

static int shelve(struct spool **out, struct repo *repo, jv run, enum stored_part part,
		  struct error *err)
{
	struct stream *lines = NULL;
	int got = spool_new(out, err) < 0 ? -1 : stored_lines(&lines, repo, run, part, err);
	int64_t index;
	jv line;

	while (got == 0 && (got = stream_next(&line, lines, err)) > 0) {
		got = item_index(&index, line, 0, err) < 0 ? -1 : spool_put(*out, index, line, err);
		jv_free(line);
	}
	stream_free(lines);
	return got;
}

int carry_read(struct carry *carry, struct repo *repo, jv run, const struct evaluation_args *args,
	       jv evaluation, struct error *err)
{
	if (read_items(carry, repo, run, args, evaluation, err) < 0 ||
	    shelve(&carry->replies, repo, run, STORED_PREDICTIONS, err) < 0 ||
	    shelve(&carry->judgements, repo, run, STORED_JUDGEMENTS, err) < 0)
		return -1;
	return shelve(&carry->verdicts, repo, run, STORED_SCORES, err);
}

/* Returns 1 and what the spool has for an old item, under its new index. */
static int carried(jv *out, struct spool *spool, int64_t old, int64_t index, struct error *err)
{
	if (old < 0 || !spool_has(spool, old))
		return 0;
	if (spool_get(out, spool, old, err) < 0)
		return -1;
	json_set(out, "index", json_from_count(index));
	return 1;
}

static int save_item(struct carry *carry, const char *directory, int64_t index, struct error *err)
{
	jv reply = jv_invalid(), judgements = jv_invalid(), item = jv_invalid();
	int64_t old = carry->matches[index].reply;
	int got = carried(&reply, carry->replies, old, index, err);

	if (got > 0 && (got = spool_get(&item, carry->item_set.items, index, err)) == 0) {
		if (!json_equal(json_get(reply, "digest"), json_get(item, "digest")))
			carry->same_items = false;
		json_set(&reply, "digest", jv_copy(json_get(item, "digest")));
		got = reply_save(directory, reply, err);
	}
	if (got == 0 && (got = carried(&judgements, carry->judgements, old, index, err)) > 0)
		got = judgements_save(directory, judgements, err);
	jv_free(item);
	jv_free(judgements);
	jv_free(reply);
	return got;
}

int carry_save(struct carry *carry, const char *directory, struct error *err)
{
	carry->same_items = true;
	for (int64_t index = 0; index < carry->kept + carry->changed; index++) {
		if (save_item(carry, directory, index, err) < 0)
			return -1;
	}
	return 0;
}

static int add_flip(jv *flipped, const struct carry *carry, jv verdict, struct error *err)
{
	static const char *const keys[] = { "status", "score", NULL };
	int64_t index = json_get_count(verdict, "index");
	jv old;
	int got = carried(&old, carry->verdicts, carry->matches[index].row, index, err);

	if (got <= 0)
		return got;

	jv before = json_pick(old, keys), after = json_pick(verdict, keys), flip = jv_object();

	json_set(&flip, "index", json_from_count(index));
	json_set(&flip, "was_index", json_from_count(carry->matches[index].row));
	json_set(&flip, "task", json_or_null(json_get(verdict, "task_name")));
	json_set(&flip, "row_id", json_or_null(json_get(verdict, "row_id")));
	json_set(&flip, "before", before);
	json_set(&flip, "after", after);
	if (!json_equal(before, after))
		json_append(flipped, jv_copy(flip));
	jv_free(flip);
	jv_free(old);
	return 0;
}

int carry_flipped(jv *out, const struct carry *carry, jv run, struct error *err)
{
	struct stream *verdicts = NULL;
	int got = stored_lines(&verdicts, NULL, run, STORED_SCORES, err);
	jv flipped = jv_array(), verdict;

	while (got == 0 && (got = stream_next(&verdict, verdicts, err)) > 0) {
		got = add_flip(&flipped, carry, verdict, err);
		jv_free(verdict);
	}
	stream_free(verdicts);
	if (got == 0)
		*out = jv_copy(flipped);
	jv_free(flipped);
	return got;
}

void carry_release(struct carry *carry)
{
	item_set_release(&carry->item_set);
	jv_free(carry->first_changed);
	free(carry->matches);
	spool_free(carry->replies);
	spool_free(carry->judgements);
	spool_free(carry->verdicts);
}
