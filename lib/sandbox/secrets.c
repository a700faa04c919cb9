#include "sandbox/secrets.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/redact.h"

/* Blanking out a shorter value would garble honest output, and so change scores. */
#define SHORTEST_SECRET 6

static int add_secret(jv *secrets, const char *name, const char *value, struct error *err)
{
	if (strlen(value) >= SHORTEST_SECRET && text_valid_utf8(span_of(value)) == strlen(value)) {
		json_set(secrets, name, jv_string(value));
		return 0;
	}
	error_format(err, "the secret '%s' could not be kept out of the stored run", name);
	return error_hint(err, "a secret is UTF-8 text of %d bytes or more", SHORTEST_SECRET);
}

static int add_matches(jv *secrets, const char *pattern, struct error *err)
{
	bool settled = strpbrk(pattern, "*?[") != NULL;

	if (env_value(pattern))
		return add_secret(secrets, pattern, env_value(pattern), err);
	for (char **entry = environ; *entry; entry++) {
		char *name = xformat("%.*s", (int)strcspn(*entry, "="), *entry);
		bool matches = env_value(name) && fnmatch(pattern, name, FNM_CASEFOLD) == 0;
		int result = matches ? add_secret(secrets, name, env_value(name), err) : 0;

		free(name);
		if (result < 0)
			return -1;
		settled = settled || matches;
	}
	if (settled)
		return 0;
	/* What follows an equals sign is the secret itself. */
	error_format(err, "the secret '%.*s' is not among the environment's variables",
		     (int)strcspn(pattern, "="), pattern);
	return error_hint(err, "export it, and give --secret its name alone");
}

int secrets_read(jv *out, jv names, struct error *err)
{
	jv secrets = jv_object(), name;
	int result = 0;

	json_each(names, i, name) {
		if (result == 0 && json_is_text(name))
			result = add_matches(&secrets, json_text(name), err);
	}
	return json_return(out, secrets, result);
}

jv secrets_redact(owned_jv value, jv secrets)
{
	jv marks = jv_object(), name, secret;

	json_each_member(secrets, name, secret)
		marks = jv_object_set(marks, jv_copy(secret),
				      jv_string_fmt("[secret %s]", json_text(name)));
	value = redact(value, marks, true);
	jv_free(marks);
	return value;
}

bool secrets_held_in(jv value, jv secrets)
{
	jv clean = secrets_redact(jv_copy(value), secrets);
	bool held = !json_equal(clean, value);

	jv_free(clean);
	return held;
}
