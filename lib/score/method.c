#include "score/method.h"

#include <string.h>

#include "score/sandbox_check.h"

static const struct method *const methods[] = {
	&method_exact,		&method_includes,      &method_number,
	&method_regex,		&method_choice,	       &method_f1,
	&method_json,		&method_point,	       &method_jq,
	&method_judge,		&method_exec,	       &method_flag,
	&method_script,		&method_outcome_judge, &method_script_and_judge,
	&method_flag_and_judge,
};

int method_find(const struct method **out, const char *name, struct error *err)
{
	struct nearest search = { .word = name };
	struct buf known = BUF_INIT;

	for (size_t i = 0; i < ARRAY_SIZE(methods); i++) {
		if (strcmp(methods[i]->name, name) == 0) {
			*out = methods[i];
			return 0;
		}
	}
	for (size_t i = 0; i < ARRAY_SIZE(methods); i++) {
		if (methods[i] == &method_exec)
			continue;
		nearest_offer(&search, methods[i]->name);
		buf_format(&known, "%s%s", i ? ", " : "", methods[i]->name);
	}
	error_format(err, "unknown method '%s'", name);
	if (search.best)
		error_format_hint(err, "did you mean '%s'?", search.best);
	else
		error_format_hint(err, "use one of: %s", buf_text(&known));
	buf_release(&known);
	return -1;
}

bool method_key_is_particular(const char *key)
{
	for (size_t i = 0; i < ARRAY_SIZE(methods); i++) {
		if (methods[i]->keys && text_among(key, methods[i]->keys))
			return true;
	}
	return false;
}
