#include "spec/secret_shape.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

/* A value that is shorter than this is a secret only if it mixes letters and digits. */
#define SHORTEST_PHRASE 12
#define SHORTEST_KEY 8

static bool is_filler(struct span word)
{
	static const char *const fillers[] = {
		"abc123",   "any",   "anything", "api",	    "apikey",	   "applicable", "change",
		"changeme", "dummy", "empty",	 "example", "fake",	   "here",	 "ignored",
		"key",	    "lm",    "local",	 "me",	    "needed",	   "no",	 "none",
		"not",	    "null",  "ollama",	 "openai",  "placeholder", "required",	 "sk",
		"studio",   "test",  "token",	 "unset",   "unused",	   "used",	 "value",
		"vllm",	    "your",  NULL,
	};
	size_t same = 1;

	while (same < word.len && word.data[same] == word.data[0])
		same++;
	return same >= word.len || span_among_any_case(word, fillers);
}

bool secret_is_stand_in(const char *value)
{
	while (*value) {
		size_t len = strcspn(value, "-_. <>");

		if (!is_filler((struct span){ value, len }))
			return false;
		value += len + (value[len] != '\0');
	}
	return true;
}

bool secret_is_plausible(const char *value)
{
	bool has_letter = false, has_digit = false;

	for (const char *at = value; *at; at++) {
		has_letter |= isalpha((uint8_t)*at) != 0;
		has_digit |= isdigit((uint8_t)*at) != 0;
	}
	return strlen(value) >= (has_letter && has_digit ? SHORTEST_KEY : SHORTEST_PHRASE) &&
	       !secret_is_stand_in(value);
}

bool secret_is_named(const char *name, const char *value)
{
	static const char *const names[] = { "*API[-_]KEY",    "*APIKEY",	  "*ACCESS[-_]KEY",
					     "*SECRET[-_]KEY", "*PRIVATE[-_]KEY", "*[-_]TOKEN",
					     "*SECRET",	       "*PASSWORD" };

	/* It may hold the path of a secret, or a model's token such as <|endoftext|>. */
	if (strchr("/<", *value))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (fnmatch(names[i], name, 0) == 0)
			return secret_is_plausible(value);
	}
	return false;
}

bool secret_is_in_setting(const char *key, jv value)
{
	static const char *const whole[] = { "KEY", "TOKEN", "AUTHORIZATION", NULL };
	const char *text = json_text(value);
	char *name = xstrdup(key);
	jv inner_key, inner;

	for (char *at = name; *at; at++)
		*at = (char)toupper((uint8_t)*at);

	/* A reference such as ${OPENAI_API_KEY} or {{key}} is no secret. */
	bool is_found =
		text && !strpbrk(text, "${") &&
		(text_among(name, whole) ? secret_is_plausible(text) && strpbrk(text, "0123456789")
					 : secret_is_named(name, text));

	free(name);
	json_each(value, i, inner)
		is_found = is_found || secret_is_in_setting(key, inner);
	json_each_member(value, inner_key, inner)
		is_found = is_found || secret_is_in_setting(json_text(inner_key), inner);
	return is_found;
}
