#include "net/proxy.h"

#include <sodium/utils.h>
#include <stdlib.h>
#include <string.h>

#include "base/redact.h"
#include "base/url_secrets.h"

#define RESERVED "/?#@"
/* A shorter secret is too often a part of other words. */
#define SHORTEST_SECRET 4

static const char *const variables[] = { "https_proxy", "HTTPS_PROXY", "http_proxy",
					 "HTTP_PROXY",	"all_proxy",   "ALL_PROXY" };

/* Adds the pieces of the password between reserved characters, which a misparsed URL may expose. */
static void add_pieces(jv *secrets, struct span credentials)
{
	size_t start = strcspn(credentials.data, ":") + 1;

	while (start < credentials.len) {
		size_t len = strcspn(credentials.data + start, RESERVED);

		json_append(secrets,
			    json_from_span((struct span){ credentials.data + start, len }));
		start += len + 1;
	}
}

/* The credentials in base64, which is how the header Proxy-Authorization holds them. */
static jv basic_token(struct buf *credentials)
{
	if (!span_find(span_of_buf(credentials), span_of(":")))
		buf_add_char(credentials, ':');

	size_t size = sodium_base64_encoded_len(credentials->len, sodium_base64_VARIANT_ORIGINAL);
	char *text = xalloc(size);
	jv token = jv_string(sodium_bin2base64(text, size, (const unsigned char *)credentials->data,
					       credentials->len, sodium_base64_VARIANT_ORIGINAL));

	free(text);
	return token;
}

jv proxy_secrets(void)
{
	jv secrets = jv_array();

	for (size_t i = 0; i < ARRAY_SIZE(variables); i++) {
		const char *url = env_value(variables[i]);
		struct span credentials = url_proxy_userinfo(url ? url : "");
		struct buf decoded = BUF_INIT;

		if (!credentials.len)
			continue;
		/* The whole URL is long enough to be taken out of a reply, whatever the
		 * password. */
		json_append(&secrets, jv_string(url));
		url_add_decoded(&decoded, credentials);
		/* Without a colon the credentials are a token, which is secret as a whole. */
		json_append(&secrets, json_from_span(credentials));
		json_append(&secrets, json_from_span(span_of_buf(&decoded)));
		url_add_password(&secrets, credentials);
		add_pieces(&secrets, credentials);
		json_append(&secrets, basic_token(&decoded));
		buf_release(&decoded);
	}
	return secrets;
}

jv proxy_redact(const char *message)
{
	jv secrets = proxy_secrets(), marks = jv_object(), secret;

	json_each(secrets, i, secret) {
		if (json_span(secret).len >= SHORTEST_SECRET)
			marks = jv_object_set(marks, jv_copy(secret), jv_string("[key]"));
	}

	jv clean = redact(jv_string(message), marks, false);

	jv_free(marks);
	jv_free(secrets);
	return clean;
}

const char *proxy_shown_in(const char *message)
{
	/* libcurl cuts a long message short, so only the start of what it quotes is compared. */
	const char *quote = strchr(message, '\'');

	for (size_t i = 0; i < ARRAY_SIZE(variables); i++) {
		const char *url = env_value(variables[i]);
		struct span credentials = url_proxy_userinfo(url ? url : "");

		if (url && quote && strncmp(quote + 1, url, strnlen(url, 100)) == 0)
			return variables[i];
		if (strcspn(credentials.data, RESERVED) < credentials.len)
			return variables[i];
	}
	return NULL;
}
