#include "stage/answer_keys.h"

#include <stdlib.h>

#include "spec/choices.h"
#include "spec/revision.h"

/* How many rows past a limit are read for their keys, at most. */
#define MOST_EXTRA_ROWS 20000
#define SAY_HOW "add 'count_from: 1' to 'options' if the first option is 1, or else 'count_from: 0'"

struct key_tally {
	jv task;
	int64_t numbers, letters, rows_since_relied;
	bool has_zero, is_relied_on;
	jv too_high; /* says where a key first equals the number of options */
};

static struct key_tally *tally_of(const struct answer_keys *keys, const char *name)
{
	int64_t place = json_get_count(keys->places, name);

	return place < 0 ? NULL : &keys->tallies[place];
}

void answer_keys_watch(struct answer_keys *keys, const char *name, jv task)
{
	jv options = json_get(task, "options");
	size_t place = (size_t)json_length(keys->places);

	if (!json_has(options, "answer_index") || json_has(options, "count_from") ||
	    tally_of(keys, name))
		return;
	if (!place)
		keys->places = jv_object();
	keys->tallies = xgrow(keys->tallies, &keys->capacity, place, sizeof(*keys->tallies));
	keys->tallies[place].task = jv_copy(task);
	json_set(&keys->places, name, json_from_count((int64_t)place));
}

bool answer_keys_note(struct answer_keys *keys, const char *name, jv row, jv origin)
{
	struct key_tally *tally = tally_of(keys, name);

	if (!tally || tally->has_zero)
		return false;

	jv options = json_get(tally->task, "options"), field = json_get(options, "answer_index");
	jv texts = jv_invalid();
	int64_t number = choices_key_number(tally->task, row);

	tally->rows_since_relied++;
	if (number < 0) {
		tally->letters += json_given(json_get_by(row, field));
		return false;
	}
	tally->numbers++;
	tally->has_zero = !number;
	if (!jv_is_valid(tally->too_high) &&
	    choices_texts(&texts, tally->task, row, ERROR_IGNORED) == 0 &&
	    number == json_length(texts))
		tally->too_high = jv_string_fmt("%s: '%s' is '%d', which is none of the %d options",
						json_is_text(origin) ? json_text(origin) : name,
						json_text(field), (int)number, (int)number);
	jv_free(texts);
	return true;
}

void answer_keys_rely(struct answer_keys *keys, const char *name)
{
	struct key_tally *tally = tally_of(keys, name);

	if (tally) {
		tally->is_relied_on = true;
		tally->rows_since_relied = 0;
	}
}

bool answer_keys_want_more(const struct answer_keys *keys, const char *name)
{
	const struct key_tally *tally = tally_of(keys, name);

	return tally && tally->is_relied_on && !tally->has_zero &&
	       tally->rows_since_relied < MOST_EXTRA_ROWS;
}

static int check_tally(const struct key_tally *tally, const char *name, bool is_partial,
		       struct error *err)
{
	bool is_too_high = jv_is_valid(tally->too_high);

	if (!tally->is_relied_on || tally->has_zero || (is_too_high && !is_partial))
		return 0;
	/* A run of revision 1 must still resume and verify. */
	if (is_too_high && revision_of(tally->task) >= REVISION_2) {
		error_format(err, "%s; no row has 0, so the answers seem to count from 1",
			     json_text(tally->too_high));
		return error_hint(err, SAY_HOW);
	}
	if (is_partial || tally->letters || tally->numbers >= MANY_NUMBERED_KEYS)
		warning("the task '%s': its answers are read as counting from 0, but no row has "
			"0; " SAY_HOW,
			name);
	return 0;
}

int answer_keys_check(const struct answer_keys *keys, bool is_partial, struct error *err)
{
	jv name, place;

	json_each_member(keys->places, name, place) {
		if (check_tally(&keys->tallies[(size_t)json_number(place)], json_text(name),
				is_partial, err) < 0)
			return -1;
	}
	return 0;
}

void answer_keys_release(struct answer_keys *keys)
{
	for (int i = 0; i < json_length(keys->places); i++) {
		jv_free(keys->tallies[i].task);
		jv_free(keys->tallies[i].too_high);
	}
	free(keys->tallies);
	jv_free(keys->places);
}
