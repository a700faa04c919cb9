/*
 * What is gathered is {task, groups}: for each value of `by`, the best candidates {rank, row,
 * origin, question} in order. A group has enough of them that `count` are left when those of any
 * one question are passed over.
 */
#include "data/shots.h"

#include "base/digest.h"
#include "data/attach.h"
#include "data/draw.h"
#include "data/rows.h"
#include "spec/dataset.h"
#include "spec/question.h"

static int group_of(jv *out, jv shots, jv row, struct error *err)
{
	const char *field = json_get_text(shots, "by", NULL);

	if (field && !jv_is_valid(json_get(row, field)))
		return dataset_refuse_column(row, field, err);
	*out = field ? json_scalar_text(json_get(row, field)) : jv_string("");
	if (!jv_is_valid(*out))
		*out = json_printed(json_get(row, field), JSON_CANONICAL);
	return 0;
}

static bool is_fixed(jv task)
{
	return json_is_true(json_get(json_get(task, "few_shot"), "fixed"));
}

static int count_of(jv task)
{
	return (int)json_get_count(json_get(task, "few_shot"), "count");
}

/* The key by which an example is recognised as the item itself. Revision 1 compared whole rows. */
static jv question_of(jv task, jv row)
{
	if (is_fixed(task))
		return jv_null();
	return revision_of(task) < REVISION_2 ? jv_copy(row)
					      : jv_string(question_digest(task, row).hex);
}

/* The fewest leading candidates that give any item `count` examples; 0 if the whole group does
 * not. */
static int enough_of(jv group, jv task)
{
	int count = count_of(task), commonest = 0, enough = 0;
	jv times = jv_object(), candidate;

	json_each(group, i, candidate) {
		const char *question = json_get_text(candidate, "question", NULL);
		int64_t before = question ? json_get_count(times, question) : 0;
		int now = before > 0 ? (int)before + 1 : !is_fixed(task);

		if (question)
			json_set(&times, question, json_from_count(now));
		commonest = now > commonest ? now : commonest;
		if (!enough && i + 1 - commonest >= count)
			enough = i + 1;
	}
	jv_free(times);
	return enough;
}

/* Returns the group with the candidate in its place, unless it repeats a row, or `count` better
 * ones ask its question. */
static jv with_candidate(jv group, jv candidate, jv task)
{
	int64_t rank = json_get_count(candidate, "rank");
	jv question = json_get(candidate, "question"), other;
	int at = 0, alike = 0;

	for (; at < json_length(group) && json_get_count(json_at(group, at), "rank") <= rank;
	     at++) {
		other = json_at(group, at);
		if (is_fixed(task) || !json_equal(json_get(other, "question"), question))
			continue;
		if (json_equal(json_get(other, "row"), json_get(candidate, "row")) ||
		    ++alike == count_of(task))
			return jv_copy(group);
	}

	jv made = jv_array();

	for (int i = 0; i <= json_length(group); i++)
		json_append(&made, jv_copy(i == at ? candidate : json_at(group, i - (i > at))));
	return made;
}

/* Offers a row to its group, which is {candidates, is_full}. */
static void offer(jv *group, jv row, int64_t rank, const struct stream *rows, jv task)
{
	jv held = json_get(*group, "candidates");

	if (json_is_true(json_get(*group, "is_full")) &&
	    json_get_count(json_at(held, json_length(held) - 1), "rank") <= rank)
		return;

	jv candidate = JSON_OBJECT({ "rank", json_from_count(rank) }, { "row", jv_copy(row) },
				   { "origin", stream_origin(rows) },
				   { "question", question_of(task, row) });
	jv candidates = with_candidate(held, candidate, task);
	int enough = json_length(candidates) < count_of(task) ? 0 : enough_of(candidates, task);

	if (enough)
		candidates = jv_array_slice(candidates, 0, enough);
	json_replace(group,
		     JSON_OBJECT({ "candidates", candidates }, { "is_full", jv_bool(enough) }));
	jv_free(candidate);
}

static int read_groups(jv *groups, jv task, struct stream *rows, struct error *err)
{
	jv shots = json_get(task, "few_shot"), row, key;
	int64_t seed = json_get_count(shots, "seed"), position = 0;
	int got;

	while ((got = stream_next(&row, rows, err)) > 0) {
		int64_t rank = seed < 0 ? position++ : draw_rank(seed, digest_of_json(row).hex);

		got = group_of(&key, shots, row, err);
		if (got == 0) {
			jv group = jv_copy(json_get_by(*groups, key));

			offer(&group, row, rank, rows, task);
			*groups = jv_object_set(*groups, key, group);
		}
		jv_free(row);
		if (got < 0)
			return stream_blame(rows, err);
		if (seed < 0 && !json_has(shots, "by") &&
		    json_is_true(json_get(json_get(*groups, ""), "is_full")))
			return 0;
	}
	return got;
}

/* Sets *out to the groups as lists of {row, question}, now that the rows have their images. */
static int finish_groups(jv *out, jv groups, jv task, jv pin, struct error *err)
{
	struct image_reader image_reader = { .hub = NULL };
	jv key, group, candidate;
	int result = 0;

	*out = jv_object();
	json_each_member(groups, key, group) {
		jv examples = jv_array();

		json_each(json_get(group, "candidates"), i, candidate) {
			jv row = jv_copy(json_get(candidate, "row")),
			   origin = json_get(candidate, "origin");

			if (result == 0 &&
			    attach_images(&row, &image_reader, task, pin, origin, err) < 0)
				result = error_prefix(err, "%s", json_text(origin));
			json_append(&examples, JSON_OBJECT({ "row", row },
							   { "question", question_of(task, row) }));
		}
		*out = jv_object_set(*out, jv_copy(key), examples);
	}
	image_reader_release(&image_reader);
	return result;
}

int shots_gather(jv *out, jv task, jv pin, struct error *err)
{
	jv groups = jv_object(), finished = jv_invalid();
	jv block = dataset_shots_block(task, json_get(task, "dataset"));
	struct stream *rows = NULL;
	int result = -1;

	if (!json_given(pin)) {
		error_format(err, "the entry has no pin for the examples");
		error_format_hint(err, "let 'assay resolve' make the entries");
	} else if (rows_open_for(&rows, task, block, pin, "few_shot.rows", err) == 0 &&
		   read_groups(&groups, task, rows, err) == 0 &&
		   (result = finish_groups(&finished, groups, task, pin, err)) == 0) {
		*out = JSON_OBJECT({ "task", jv_copy(task) }, { "groups", jv_copy(finished) });
	}
	stream_free(rows);
	jv_free(finished);
	jv_free(groups);
	jv_free(block);
	return result < 0 ? error_prefix(err, "the examples of the task '%s'",
					 json_get_text(task, "name", ""))
			  : 0;
}

int64_t shots_wanted(jv gathered)
{
	return count_of(json_get(gathered, "task"));
}

static jv pick(jv group, jv task, jv row)
{
	jv picked = jv_array(), question = question_of(task, row), example;
	int count = count_of(task);
	bool takes_any = is_fixed(task);

	json_each(group, i, example) {
		if (json_length(picked) < count &&
		    (takes_any || !json_equal(json_get(example, "question"), question)))
			json_append(&picked, jv_copy(json_get(example, "row")));
	}
	jv_free(question);
	return picked;
}

/* Finds the examples that are available for the row, or fails if they are too few. */
static int find_group(borrowed_jv *out, jv gathered, jv row, struct error *err)
{
	jv task = json_get(gathered, "task"), key;
	int result = 0;

	if (group_of(&key, json_get(task, "few_shot"), row, err) < 0)
		return -1;
	*out = json_get_by(json_get(gathered, "groups"), key);

	/* Revision 1 did not count the item's own row. */
	jv counted = revision_of(task) < REVISION_2 ? pick(*out, task, row) : jv_copy(*out);

	if (json_length(counted) < count_of(task)) {
		error_format(err, "'few_shot' asks for %d examples, but has only %d for %s%.100s%s",
			     count_of(task), json_length(counted),
			     json_span(key).len ? "'" : "this row", json_text(key),
			     json_span(key).len ? "'" : "");
		result = error_hint(err, "lower its 'count', or add examples");
	}
	jv_free(counted);
	jv_free(key);
	return result;
}

int shots_check(jv gathered, jv row, struct error *err)
{
	jv group;

	return find_group(&group, gathered, row, err);
}

int shots_pick(jv *out, jv gathered, jv row, struct error *err)
{
	jv group;

	if (find_group(&group, gathered, row, err) < 0)
		return -1;
	*out = pick(group, json_get(gathered, "task"), row);
	return 0;
}
