#ifndef COMPAT_GPTNT_SETTINGS_H
#define COMPAT_GPTNT_SETTINGS_H
#include "base/json.h"

/* Pydantic AI's model classes, by the protocol that they speak. */
struct model_class {
	const char *name, *provider, *key_variable, *protocol;
};

/*
 * Turns Pydantic AI's `model_settings` into the `settings` of *player, whose `model` is set, and
 * sets *counted to those that are part of a fingerprint.
 */
int player_convert_settings(jv *player, jv *counted, const struct model_class *class, jv given,
			    struct error *err);
#endif
