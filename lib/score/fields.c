#include "score/fields.h"

#include <stdlib.h>
#include <string.h>

#define SPREAD " mean stderr ci95 "
#define CHECK " scored passed failed errors" SPREAD
#define PART " total unscored truncated unparsed mean_all clusters pass_at_k checks" CHECK
#define USAGE " input_tokens output_tokens cached_tokens reasoning_tokens cache_write_tokens "

/* The first release's fields, so this never changes. A * is any name, or any place in a list. */
static const struct place {
	const char *path, *fields;
} places[] = {
	{ "metrics", PART "missing complete skipped_members tasks groups macro usage cost judge " },
	{ "metrics.checks.*", CHECK },
	{ "metrics.tasks.*", PART },
	{ "metrics.tasks.*.checks.*", CHECK },
	{ "metrics.groups.*.*", PART },
	{ "metrics.groups.*.*.checks.*", CHECK },
	{ "metrics.macro", " tasks groups " },
	{ "metrics.macro.tasks", " count" SPREAD },
	{ "metrics.macro.groups.*", " count" SPREAD },
	{ "metrics.usage", USAGE },
	{ "metrics.judge", " calls usage cost " },
	{ "metrics.judge.usage", USAGE },
	{ "verdict", " index row_id status score scored_output checks unparsed finish usage cost "
		     "judging task_name groups cluster error reply_digest " },
	{ "verdict.checks.*", " name status score reason " },
	{ "item",
	  " messages target verification group_by cluster_by solver options solver_options " },
};

struct walk {
	borrowed_jv promised; /* the stored `added` */
	jv later;	      /* the path of each later field that was met, as a key */
};

static const char *fields_at(const char *path)
{
	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		if (strcmp(places[i].path, path) == 0)
			return places[i].fields;
	}
	return NULL;
}

static bool is_among(const char *fields, const char *name)
{
	char *word = xformat(" %s ", name);
	bool found = strstr(fields, word) != NULL;

	free(word);
	return found;
}

static jv cut(struct walk *walk, const char *path, jv fresh, jv stored);

static jv cut_inside(struct walk *walk, const char *path, const char *name, jv fresh, jv stored)
{
	if (!json_length(fresh))
		return jv_copy(fresh);

	char *inner = xformat("%s.%s", path, name);
	jv kept = cut(walk, inner, fresh, stored);

	free(inner);
	return kept;
}

/* Handles a field that the first release lacked. Absent if the stored run need not have it. */
static jv cut_later(struct walk *walk, const char *path, const char *name, jv fresh, jv stored)
{
	jv inner = jv_string_fmt("%s.%s", path, name);
	bool expected = jv_is_valid(stored) || json_contains(walk->promised, inner);

	walk->later = jv_object_set(walk->later, inner, jv_true());
	return expected ? jv_copy(fresh) : jv_invalid();
}

/* `fresh` without the later fields that `stored` need not have. Only what changes is copied. */
static jv cut(struct walk *walk, const char *path, jv fresh, jv stored)
{
	const char *fields = fields_at(path);
	jv out = jv_copy(fresh), key, value;

	json_each(fresh, i, value) {
		jv kept = cut_inside(walk, path, "*", value, json_at(stored, i));

		if (!jv_identical(jv_copy(kept), jv_copy(value)))
			out = jv_array_set(out, i, jv_copy(kept));
		jv_free(kept);
	}
	json_each_member(fresh, key, value) {
		const char *name = fields ? json_text(key) : "*";
		jv was = json_get_by(stored, key);
		jv kept = fields && !is_among(fields, name)
				  ? cut_later(walk, path, name, value, was)
				  : cut_inside(walk, path, name, value, was);

		if (!jv_is_valid(kept))
			out = jv_object_delete(out, jv_copy(key));
		else if (!jv_identical(jv_copy(kept), jv_copy(value)))
			out = jv_object_set(out, jv_copy(key), jv_copy(kept));
		jv_free(kept);
	}
	return out;
}

void fields_note_added(jv *metrics)
{
	struct walk walk = { .later = jv_object() };

	jv_free(cut(&walk, "metrics", *metrics, *metrics));
	if (json_length(walk.later))
		json_set(metrics, "added", json_sorted_keys(walk.later));
	jv_free(walk.later);
}

jv fields_as_stored(const char *kind, jv fresh, jv stored)
{
	struct walk walk = { .promised = json_get(stored, "added"), .later = jv_object() };
	jv out = cut(&walk, kind, fresh, stored);

	json_set(&out, "added", jv_copy(walk.promised));
	jv_free(walk.later);
	return out;
}
