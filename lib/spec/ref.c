#include "spec/ref.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/digest.h"

#define DIGITS "0123456789"
#define LOWER "abcdefghijklmnopqrstuvwxyz"
#define UPPER "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define SLUG_BYTES 120

bool ref_is_path(const char *text)
{
	return *text == '.' || *text == '/';
}

int name_check(const char *what, const char *name, struct error *err)
{
	size_t len = strlen(name);

	if (len > MAX_NAME_BYTES)
		error_format(err, "the %s '%.20s...' is longer than the limit of %d characters",
			     what, name, MAX_NAME_BYTES);
	else if (!len || *name == '-' || strspn(name, LOWER DIGITS "-") != len)
		error_format(err, "'%s' is not a valid %s", name, what);
	else
		return 0;
	return error_hint(err, "use lower-case letters, digits and hyphens, as in 'word-problems'");
}

int version_check(const char *version, struct error *err)
{
	const char *at = version;
	bool valid = strlen(version) <= MAX_NAME_BYTES;

	for (int part = 0; valid && part < 3; part++) {
		size_t digits = strspn(at, DIGITS);

		valid = digits && (digits == 1 || *at != '0') && (part == 2 || at[digits] == '.');
		at += digits + (valid && part < 2);
	}
	if (valid && *at == '-' && at[1] && !text_ends(at, ".") && !strstr(at, ".."))
		at += strspn(at, LOWER UPPER DIGITS ".-");
	if (valid && !*at)
		return 0;
	error_format(err, "'%.100s' is not a valid version", version);
	return error_hint(err, "write three numbers, as in 1.0.0");
}

/* Numbers go by value, however long they are, and before words. */
static int compare_part(struct span a, struct span b)
{
	bool a_number = strspn(a.data, DIGITS) >= a.len, b_number = strspn(b.data, DIGITS) >= b.len;
	int by_length = (a.len > b.len) - (a.len < b.len);

	if (a_number != b_number)
		return a_number ? -1 : 1;
	if (a_number && by_length)
		return by_length;

	int order = memcmp(a.data, b.data, a.len < b.len ? a.len : b.len);

	return order ? order : by_length;
}

int version_compare(const char *a, const char *b)
{
	for (int part = 0;; part++) {
		const char *ends = part < 3 ? ".-" : ".";
		struct span left = { a, strcspn(a, ends) }, right = { b, strcspn(b, ends) };
		int order = compare_part(left, right);

		if (order)
			return order;
		a += left.len;
		b += right.len;
		/* A release is above its pre-releases; among those, more parts are above fewer. */
		if (!*a || !*b)
			return part == 2 ? !*a - !*b : !*b - !*a;
		a++;
		b++;
	}
}

struct ref ref_make(const char *org, const char *name, const char *version)
{
	struct ref ref;

	snprintf(ref.org, sizeof(ref.org), "%s", org);
	snprintf(ref.name, sizeof(ref.name), "%s", name);
	snprintf(ref.version, sizeof(ref.version), "%s", version);
	return ref;
}

static int take_parts(struct ref *out, char *text, struct error *err)
{
	char *version = strrchr(text, '@'), *name;

	if (version)
		*version++ = '\0';
	if (!version || strcasecmp(version, "latest") == 0)
		version = text + strlen(text);
	name = strchr(text, '/');
	if (name)
		*name++ = '\0';
	if ((name && name_check("org", text, err) < 0) ||
	    name_check("name", name ? name : text, err) < 0 ||
	    (*version && version_check(version, err) < 0))
		return -1;
	*out = ref_make(name ? text : "", name ? name : text, version);
	return 0;
}

int ref_parse(struct ref *out, const char *text, struct error *err)
{
	struct span trimmed = span_trim(span_of(text));

	while (trimmed.len && trimmed.data[trimmed.len - 1] == '/')
		trimmed.len--;

	char *copy = span_dup(trimmed);
	int result = take_parts(out, copy, err);

	if (result < 0 && strpbrk(text, "/@"))
		error_format_prefix(err, "in '%.120s'", text);
	free(copy);
	return result;
}

jv ref_text(const struct ref *ref)
{
	return jv_string_fmt("%s%s%s%s%s", ref->org, *ref->org ? "/" : "", ref->name,
			     *ref->version ? "@" : "", ref->version);
}

char *name_slug(const char *text)
{
	char *slug = xstrdup(*text ? text : "-");
	size_t len = strlen(slug);

	for (size_t i = 0; i < len; i++) {
		bool bad_dot = i == 0 || i == len - 1 || slug[i - 1] == '.' ||
			       strcmp(slug + i, ".lock") == 0;

		if ((uint8_t)slug[i] <= ' ' || strchr("\x7f~^:?*[\\/", slug[i]) ||
		    (slug[i] == '.' && bad_dot) || (slug[i] == '{' && i && slug[i - 1] == '@'))
			slug[i] = '-';
	}
	if (len > SLUG_BYTES) {
		int kept = (int)text_valid_utf8((struct span){ slug, SLUG_BYTES - 9 });
		struct digest digest = digest_of_bytes(span_of(text));
		char *cut = xformat("%.*s-%.8s", kept, slug, digest.hex);

		free(slug);
		slug = cut;
	}
	return slug;
}
