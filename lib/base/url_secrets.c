#include "base/url_secrets.h"

#include <sodium/utils.h>
#include <stdlib.h>
#include <string.h>

struct span url_proxy_userinfo(const char *url)
{
	size_t scheme = strcspn(url, ":");
	const char *start = text_starts(url + scheme, "://") ? url + scheme + strlen("://") : url;
	const char *at = strrchr(start, '@');

	return (struct span){ start, at ? (size_t)(at - start) : 0 };
}

void url_add_decoded(struct buf *out, struct span text)
{
	for (size_t i = 0; i < text.len; i++) {
		unsigned char byte;

		if (text.data[i] == '%' && i + 2 < text.len &&
		    sodium_hex2bin(&byte, 1, text.data + i + 1, 2, NULL, NULL, NULL) == 0)
			i += 2;
		else
			byte = (unsigned char)text.data[i];
		buf_add(out, &byte, 1);
	}
}

void url_add_password(jv *secrets, struct span userinfo)
{
	const char *colon = span_find(userinfo, span_of(":"));
	struct buf decoded = BUF_INIT;

	if (!colon || colon + 1 == userinfo.data + userinfo.len)
		return;

	struct span password = span_after(userinfo, (size_t)(colon - userinfo.data) + 1);

	json_append(secrets, json_from_span(password));
	url_add_decoded(&decoded, password);
	if (decoded.len != password.len)
		json_append(secrets, json_from_span(span_of_buf(&decoded)));
	buf_release(&decoded);
}

void url_add_secrets(jv *secrets, const char *url)
{
	char *copy = xformat("%.*s", (int)strcspn(url, "#"), url), *query = copy;
	char *start = strsep(&query, "?"), *host = strstr(start, "://");

	/* An "@" in the path ends no password. */
	if (host)
		*strchrnul(host + strlen("://"), '/') = '\0';
	url_add_password(secrets, url_proxy_userinfo(start));
	for (char *name; (name = strsep(&query, "&"));) {
		char *value = name;

		strsep(&value, "=");
		if (value && (strcasestr(name, "key") || strcasestr(name, "token")))
			json_append(secrets, jv_string(value));
	}
	free(copy);
}
