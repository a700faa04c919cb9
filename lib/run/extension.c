#include "run/extension.h"

static const struct run_extension *registered;

void extension_register(const struct run_extension *extension)
{
	registered = extension;
}

void extension_describe(jv *meta, jv tasks, jv evaluation)
{
	if (registered)
		json_set(meta, registered->key, registered->describe(tasks, evaluation));
}

jv extension_evaluation(jv meta)
{
	return registered ? registered->evaluation(json_get(meta, registered->key)) : jv_object();
}

void extension_extend_reply(jv *reply, jv meta)
{
	if (registered && json_has(meta, registered->key))
		registered->extend_reply(reply);
}

void extension_copy(jv *meta, jv from, bool only_null)
{
	if (registered && !(only_null && json_has(from, registered->key)))
		json_set(meta, registered->key, json_or_null(json_get(from, registered->key)));
}
