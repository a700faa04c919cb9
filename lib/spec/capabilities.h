#ifndef SPEC_CAPABILITIES_H
#define SPEC_CAPABILITIES_H
#include "base/yaml.h"

/* What a player can do: how it thinks, the images that it sees and the coordinates that it uses. */

/* What differs between the formats of a player's file. */
struct capability_rules {
	const char *defaults;	     /* a mapping in YAML */
	const char *const *required; /* KEY or usage_limits.KEY; NULL-terminated, or NULL */
	bool expects_scale;	     /* warn if normalised coordinates have no scale */
};

/* Checks the mapping at the document's `capabilities`, and sets *out to it with its defaults. */
int capabilities_read(jv *out, const struct document *document, jv given,
		      const struct capability_rules *rules, struct error *err);
/*
 * A task suits its prompt to the player with {{player_...}} placeholders. This gives the item
 * `parameters`, the values of those that the task uses, from the item's `evaluation`. An item that
 * has them keeps them, so that a stored one renders as it did.
 */
void capabilities_add_parameters(jv *item, jv task);
/* Whether an item's `parameters` are those that the evaluation's player would have been given. */
bool capabilities_suit(jv parameters, jv evaluation);
#endif
