#include "spec/credentials.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "base/url_secrets.h"
#include "spec/provider.h"
#include "spec/secret_shape.h"

/* --secret takes no shorter value. */
#define SHORTEST_SECRET 6
#define PASSWORD_IN "the password in "
#define PIECE_BYTES (1 << 18)

/* One spelling of a secret. */
struct needle {
	char *variable;
	struct buf bytes;
};

static struct {
	bool is_loaded;
	struct needle *needles;
	size_t count, capacity, longest;
} known;

static bool is_among(const char *name, jv globs)
{
	jv glob;

	json_each(globs, i, glob) {
		if (json_is_text(glob) && fnmatch(json_text(glob), name, FNM_CASEFOLD) == 0)
			return true;
	}
	return false;
}

/* Takes over the bytes. */
static void add_needle(const char *variable, struct buf *bytes)
{
	for (size_t i = 0; i < known.count; i++) {
		if (span_equal(span_of_buf(&known.needles[i].bytes), span_of_buf(bytes))) {
			buf_release(bytes);
			return;
		}
	}
	known.longest = bytes->len > known.longest ? bytes->len : known.longest;
	known.needles = xgrow(known.needles, &known.capacity, known.count, sizeof(*known.needles));
	known.needles[known.count++] = (struct needle){ xstrdup(variable), *bytes };
}

static void add_secret(const char *variable, const char *value)
{
	struct buf plain = BUF_INIT, wide = BUF_INIT, escaped = BUF_INIT;
	jv text = json_from_text(value);

	buf_add_text(&plain, value);
	/* ASCII as UTF-16, in either byte order. */
	for (const char *at = value; *at; at++)
		buf_add(&wide, (char[]){ *at, '\0' }, at[1] ? 2 : 1);
	json_print(&escaped, text, JSON_COMPACT);
	buf_drop(&escaped, 1);
	buf_truncate(&escaped, escaped.len - 1);
	add_needle(variable, &plain);
	add_needle(variable, &wide);
	add_needle(variable, &escaped);
	jv_free(text);
}

/* Adds the password in a proxy's or an endpoint's URL. Other URLs may be a task's own targets. */
static void add_url_secrets(const char *name, const char *url, bool is_providers)
{
	jv found = jv_array(), secret;

	if (text_ends(name, "_proxy") || text_ends(name, "_PROXY"))
		url_add_password(&found, url_proxy_userinfo(url));
	else if (is_providers || strcmp(name, "HF_ENDPOINT") == 0)
		url_add_secrets(&found, url);
	json_each(found, i, secret) {
		char *label = xformat(PASSWORD_IN "%s", name);

		if (secret_is_plausible(json_text(secret)))
			add_secret(label, json_text(secret));
		free(label);
	}
	jv_free(found);
}

void credentials_load(jv secrets)
{
	jv of_providers = provider_key_variables(), endpoints = provider_url_variables();

	known.is_loaded = true;
	for (char **entry = environ; *entry; entry++) {
		size_t len = strcspn(*entry, "=");
		struct span trimmed = span_trim(span_of(*entry + len + ((*entry)[len] != '\0')));
		char *name = xformat("%.*s", (int)len, *entry), *value = span_dup(trimmed);
		bool is_key = json_has(of_providers, name) ? secret_is_plausible(value)
							   : secret_is_named(name, value);

		if (is_key || (trimmed.len >= SHORTEST_SECRET && is_among(name, secrets) &&
			       !secret_is_stand_in(value)))
			add_secret(name, value);
		add_url_secrets(name, value, json_has(endpoints, name));
		free(value);
		free(name);
	}
	jv_free(endpoints);
	jv_free(of_providers);
}

bool credentials_are_none(void)
{
	if (!known.is_loaded)
		credentials_load(jv_invalid());
	return !known.count;
}

const char *credentials_in(struct span bytes)
{
	if (credentials_are_none() || !bytes.len)
		return NULL;
	for (size_t i = 0; i < known.count; i++) {
		if (span_find(bytes, span_of_buf(&known.needles[i].bytes)))
			return known.needles[i].variable;
	}
	return NULL;
}

const char *credentials_in_file(const char *path)
{
	gzFile file = credentials_are_none() ? NULL : gzopen(path, "rbe");
	struct buf window = BUF_INIT;
	const char *variable = NULL;
	int size;

	while (file && !variable &&
	       (size = gzread(file, buf_reserve(&window, PIECE_BYTES), PIECE_BYTES)) > 0) {
		buf_truncate(&window, window.len + (size_t)size);
		variable = credentials_in(span_of_buf(&window));
		/* A secret may start in this piece and end in the next. */
		if (window.len > known.longest)
			buf_drop(&window, window.len - known.longest);
	}
	if (file)
		gzclose(file);
	buf_release(&window);
	return variable;
}

void credentials_format_refusal(struct error *err, const char *variable, const char *format, ...)
{
	struct buf what = BUF_INIT;
	va_list args;

	va_start(args, format);
	buf_vformat(&what, format, args);
	va_end(args);
	error_format(err, "%s holds the value of %s, and a secret is never committed",
		     buf_text(&what), variable);
	if (text_starts(variable, PASSWORD_IN))
		error_format_hint(err, "take it out");
	else
		error_format_hint(
			err,
			"take it out; a task's scripts can get it with --secret %s. If it is no "
			"secret, unset it, or set it to 'none'",
			variable);
	err->system_code = ERROR_HOLDS_SECRET;
	buf_release(&what);
}
