#include "net/url.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/file.h"
#include "net/libcurl.h"

/* The caller frees the result, which is empty if the URL has no such part. */
static char *part_of(CURLU *url, CURLUPart which)
{
	char *part = NULL;

	libcurl.curl_url_get(url, which, &part, 0);

	char *copy = xstrdup(part ? part : "");

	libcurl.curl_free(part);
	return copy;
}

int url_init(struct error *err)
{
	return libcurl_load(err);
}

static void drop_last(char *path, const char *last)
{
	size_t len = strlen(path);

	while (len > 1 && path[len - 1] == '/')
		path[--len] = '\0';
	if (text_ends(path, last))
		path[len - strlen(last) + 1] = '\0';
}

int url_join(char **out, const char *base, const char *path, struct error *err)
{
	return url_join_beside(out, base, NULL, path, err);
}

int url_join_beside(char **out, const char *base, const char *last, const char *path,
		    struct error *err)
{
	CURLU *url = libcurl.curl_url();
	bool valid = libcurl.curl_url_set(url, CURLUPART_URL, base, 0) == CURLUE_OK;
	char *scheme = part_of(url, CURLUPART_SCHEME), *start = part_of(url, CURLUPART_PATH);

	if (last)
		drop_last(start, last);

	char *whole = path_join(start, path), *query = strchr(whole, '?');

	if (query) {
		*query = '\0';
		libcurl.curl_url_set(url, CURLUPART_QUERY, query + 1, CURLU_APPENDQUERY);
	}
	valid = valid && (strcmp(scheme, "http") == 0 || strcmp(scheme, "https") == 0) &&
		libcurl.curl_url_set(url, CURLUPART_PATH, whole, 0) == CURLUE_OK;
	if (valid)
		*out = part_of(url, CURLUPART_URL);
	free(whole);
	free(start);
	free(scheme);
	libcurl.curl_url_cleanup(url);
	/* It is not quoted, because it may hold a password. */
	return valid ? 0 : error_set(err, "it is not an http:// or https:// URL");
}

char *url_public(const char *text)
{
	static const CURLUPart secret[] = { CURLUPART_USER, CURLUPART_PASSWORD, CURLUPART_QUERY,
					    CURLUPART_FRAGMENT };
	CURLU *url = libcurl.curl_url();

	libcurl.curl_url_set(url, CURLUPART_URL, text, 0);
	for (size_t i = 0; i < ARRAY_SIZE(secret); i++)
		libcurl.curl_url_set(url, secret[i], NULL, 0);

	char *shown = part_of(url, CURLUPART_URL);

	libcurl.curl_url_cleanup(url);
	return shown;
}

bool url_has_path(const char *text)
{
	CURLU *url = libcurl.curl_url();

	libcurl.curl_url_set(url, CURLUPART_URL, text, 0);

	char *path = part_of(url, CURLUPART_PATH);
	bool has_path = path[strspn(path, "/")];

	free(path);
	libcurl.curl_url_cleanup(url);
	return has_path;
}

bool url_same_origin(const char *a, const char *b)
{
	static const CURLUPart parts[] = { CURLUPART_SCHEME, CURLUPART_HOST, CURLUPART_PORT };
	CURLU *ours = libcurl.curl_url(), *theirs = libcurl.curl_url();
	bool same = libcurl.curl_url_set(ours, CURLUPART_URL, a, 0) == CURLUE_OK &&
		    libcurl.curl_url_set(theirs, CURLUPART_URL, b, 0) == CURLUE_OK;

	for (size_t i = 0; same && i < ARRAY_SIZE(parts); i++) {
		char *one = NULL, *other = NULL;

		libcurl.curl_url_get(ours, parts[i], &one, CURLU_DEFAULT_PORT);
		libcurl.curl_url_get(theirs, parts[i], &other, CURLU_DEFAULT_PORT);
		same = one && other && strcasecmp(one, other) == 0;
		libcurl.curl_free(one);
		libcurl.curl_free(other);
	}
	libcurl.curl_url_cleanup(ours);
	libcurl.curl_url_cleanup(theirs);
	return same;
}

char *url_escape(struct span text)
{
	struct buf escaped = BUF_INIT;

	for (size_t i = 0; i < text.len; i++) {
		uint8_t c = (uint8_t)text.data[i];

		buf_format(&escaped, isalnum(c) || (c && strchr("-._~", c)) ? "%c" : "%%%02X", c);
	}
	return buf_detach(&escaped);
}
