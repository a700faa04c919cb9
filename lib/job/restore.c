#include "job/restore.h"

#include <string.h>

#include "data/restore.h"
#include "model/model.h"
#include "run/extension.h"
#include "run/parts.h"
#include "run/tasks.h"
#include "spec/item.h"
#include "spec/player.h"
#include "spec/task_set.h"

static void copy_given(jv *to, jv from, const char *const *keys)
{
	for (; *keys; keys++) {
		if (json_has(from, *keys))
			json_set(to, *keys, jv_copy(json_get(from, *keys)));
	}
}

/* How the model is reached is no part of a run, so it comes from the user's player of that name.
 * Returns whether there is one, for that model. */
static bool connect_player(jv *evaluation, jv run)
{
	static const char *const keys[] = { "connection", "program", "stream", NULL };
	const char *name = json_get_text(run, "player", NULL);
	const char *providers[] = { NULL, json_get_text(run, "provider", NULL) };
	bool found = false;
	jv player;

	if (!name || strchr(name, '/') || text_ends(name, ".yaml"))
		return false;
	for (size_t i = 0; !found && i < ARRAY_SIZE(providers); i++) {
		if ((i && model_is_program(run)) ||
		    player_load(&player, name, providers[i], NULL, ERROR_IGNORED) < 0)
			continue;
		found = json_equal(json_get(player, "model"), json_get(run, "model"));
		if (found)
			copy_given(evaluation, player, keys);
		jv_free(player);
	}
	return found;
}

static int refuse_program(jv model, const char *flag, struct error *err)
{
	error_format(err, "the run names the program '%s', and a stored run cannot start one",
		     json_text(model));
	return error_hint(err, "if you trust it, say so: %s %s", flag, json_text(model));
}

/* Takes the model out of *flags if it is the run's own. */
static int restore_model(jv *evaluation, jv *flags, jv run, struct error *err)
{
	static const char *const keys[] = { "model",	    "model_name", "settings", "player",
					    "capabilities", "identity",	  "prices",   NULL };
	static const char *const settings[] = { "settings", NULL };
	jv model = json_get(run, "model");
	bool named = json_equal(json_get(*flags, "model"), model);

	if (json_has(*flags, "player"))
		return 0;
	if (json_has(*flags, "model") && !named) {
		copy_given(evaluation, run, settings);
		return 0;
	}
	json_set(flags, "model", jv_invalid());
	copy_given(evaluation, run, keys);
	/* Without capabilities, a player's name would be taken for one that is still to be loaded.
	 */
	if (!json_has(run, "capabilities"))
		json_set(evaluation, "player", jv_invalid());
	if (!connect_player(evaluation, run) && !named && model_is_program(run))
		return refuse_program(model, "--model", err);
	return 0;
}

int restore_evaluation(jv *out, jv run, jv flags, struct error *err)
{
	static const char *const keys[] = { "name", "max_steps", NULL };
	jv evaluation = jv_object(), rest = json_as_object(flags);
	jv judge = json_get(json_get(run, "judge"), "model"), set = json_get(run, "task_set");
	jv pin = jv_invalid();
	int result = 0;

	copy_given(&evaluation, run, keys);
	evaluation = jv_object_merge(evaluation, extension_evaluation(run));
	if (json_is_text(judge))
		json_set(&evaluation, "judge_model", jv_copy(judge));
	if (model_is_program(json_get(run, "judge")) && !json_has(flags, "judge_model"))
		result = refuse_program(judge, "--judge-model", err);
	if (result < 0 || restore_model(&evaluation, &rest, run, err) < 0 ||
	    player_apply(&evaluation, rest, NULL, err) < 0 ||
	    (json_is_object(set) && task_set_pin(&pin, set, err) < 0)) {
		jv_free(evaluation);
		result = -1;
	} else {
		json_set(&evaluation, "task_set", pin);
		*out = evaluation;
	}
	jv_free(rest);
	return result;
}

/* The records that predict read when the run was made. */
struct records {
	struct stream base;
	struct stream *snapshot;
	borrowed_jv run, evaluation;
	jv tasks_seen;
	int skipped_sent;
};

static int next_record(jv *out, struct stream *base, struct error *err)
{
	struct records *self = (struct records *)base;
	jv skipped = json_at(json_get(self->run, "skipped_members"), self->skipped_sent);

	if (jv_is_valid(skipped)) {
		self->skipped_sent++;
		*out = item_of_skipped(skipped);
		return 1;
	}

	int got = stream_next(out, self->snapshot, err);

	base->name = self->snapshot->name;
	base->line = self->snapshot->line;
	if (got <= 0)
		return got;
	if (images_restore(*out, &self->tasks_seen, err) < 0) {
		jv_free(*out);
		return -1;
	}
	json_set(out, "evaluation", jv_copy(self->evaluation));
	json_set(out, "total", jv_copy(json_get(self->run, "total")));
	json_set(out, "selection", jv_copy(json_get(self->run, "selection")));
	return 1;
}

int restore_item_set(struct item_set *out, const struct run *run, jv evaluation, struct error *err)
{
	struct records records = { .base.next = next_record,
				   .run = run_meta(run),
				   .evaluation = evaluation,
				   .tasks_seen = jv_object() };
	int result = 0;

	if (run_cache_tasks(run, err) < 0 || run_part(&records.snapshot, run, RUN_ITEMS, err) < 0 ||
	    item_set_read(out, &records.base, jv_invalid(), err) < 0)
		result = -1;
	jv_free(records.tasks_seen);
	stream_free(records.snapshot);
	return result;
}
