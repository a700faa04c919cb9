#ifndef STAGE_ANSWER_KEYS_H
#define STAGE_ANSWER_KEYS_H
#include "base/json.h"

/* Finds answer keys that count from 1 in a task that reads them from 0. Rendering refuses the key 4
 * of four options, but a limit, a sample or a shard may never come to one, and then every target is
 * off by one. Starts zeroed. Tasks go by `name`. */
struct answer_keys {
	jv places; /* of each task in `tallies`, by name */
	struct key_tally *tallies;
	size_t capacity;
};

/* Watches the task's keys, if it has some and does not say how they count. */
void answer_keys_watch(struct answer_keys *keys, const char *name, jv task);
/* Counts a row's key. Returns whether it is a watched number. */
bool answer_keys_note(struct answer_keys *keys, const char *name, jv row, jv origin);
/* Says that a row with such a number is among the items. */
void answer_keys_rely(struct answer_keys *keys, const char *name);
/* Whether the items rely on numbers, and more rows should be read to see how those count. */
bool answer_keys_want_more(const struct answer_keys *keys, const char *name);
/* Refuses keys that count from 1, and warns of those that may. `is_partial` says that not every row
 * will be rendered. */
int answer_keys_check(const struct answer_keys *keys, bool is_partial, struct error *err);
void answer_keys_release(struct answer_keys *keys);
#endif
