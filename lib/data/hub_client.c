#include "data/hub_client.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/interrupt.h"
#include "net/url.h"

#define MOST_REDIRECTS 10
#define MOST_RETRIES 3
#define LONGEST_WAIT_SECONDS 600
#define MAX_TOKEN_BYTES 65536

bool hub_is_offline(void)
{
	static const char *const words[] = { "1", "on", "yes", "true", NULL };
	const char *value = env_value("HF_HUB_OFFLINE");

	return value && span_among_any_case(span_of(value), words);
}

/* Where the Hub's own tools keep the token. */
static char *token_path(void)
{
	if (env_value("HF_TOKEN_PATH"))
		return xstrdup(env_value("HF_TOKEN_PATH"));
	if (env_value("HF_HOME"))
		return path_join(env_value("HF_HOME"), "token");
	if (env_value("XDG_CACHE_HOME"))
		return path_join(env_value("XDG_CACHE_HOME"), "huggingface/token");
	return path_join(env_value("HOME") ? env_value("HOME") : "/", ".cache/huggingface/token");
}

static int read_token(struct hub_client *client, struct error *err)
{
	struct buf text = BUF_INIT;
	char *path = token_path();
	int result = 0;

	if (env_value("HF_TOKEN"))
		buf_add_text(&text, env_value("HF_TOKEN"));
	else if (file_exists(path))
		result = file_read(&text, path, MAX_TOKEN_BYTES, err);

	struct span token = span_trim(span_of_buf(&text));

	for (size_t i = 0; result == 0 && i < token.len; i++) {
		if ((uint8_t)token.data[i] > ' ')
			continue;
		error_format(err, "the token in %s is not one word",
			     env_value("HF_TOKEN") ? "HF_TOKEN" : path);
		result = error_hint(err, "leave only the token there");
	}
	if (result == 0 && token.len)
		client->token = span_dup(token);
	buf_release(&text);
	free(path);
	return result;
}

static int start(struct hub_client *client, struct error *err)
{
	const char *endpoint = env_value("HF_ENDPOINT");

	if (hub_is_offline()) {
		error_format(err, "it is not in the cache, and HF_HUB_OFFLINE forbids fetching it");
		return error_hint(err, "run once without HF_HUB_OFFLINE");
	}
	if (client->endpoint)
		return 0;
	if (url_init(err) < 0 || read_token(client, err) < 0)
		return -1;
	if (url_join(&client->endpoint, endpoint ? endpoint : "https://huggingface.co", "", err) <
	    0)
		return error_prefix(err, "HF_ENDPOINT");
	for (size_t len = strlen(client->endpoint); client->endpoint[--len] == '/';)
		client->endpoint[len] = '\0';
	return 0;
}

static int get_once(struct hub_client *client, const char *url, int64_t offset, struct error *err)
{
	jv headers = jv_array();

	if (client->token && url_same_origin(url, client->endpoint))
		json_append(&headers, jv_string_fmt("Authorization: Bearer %s", client->token));
	if (offset)
		json_append(&headers, jv_string_fmt("Range: bytes=%lld-", (long long)offset));

	int result = fetch_get(&client->fetch, url, headers, err);

	jv_free(headers);
	if (result == 0 || (client->fetch.status && !client->fetch.was_cut))
		return result;

	char *shown = url_public(client->endpoint);

	error_format_prefix(err, "cannot fetch it from %s", shown);
	free(shown);
	return error_hint(err, "check the network and HF_ENDPOINT; HF_HUB_OFFLINE=1 uses what the "
			       "cache has, and --dataset FILE a copy of your own");
}

static int follow(struct hub_client *client, const char *first, int64_t offset, struct error *err)
{
	char *url = xstrdup(first);
	int result;

	for (int hops = 0; (result = get_once(client, url, offset, err)) == 0; hops++) {
		if (client->fetch.status / 100 != 3 || !fetch_location(&client->fetch))
			break;
		if (hops == MOST_REDIRECTS) {
			error_format(err, "the Hub redirects more than %d times", MOST_REDIRECTS);
			result = error_hint(err, "check HF_ENDPOINT");
			break;
		}
		free(url);
		url = xstrdup(fetch_location(&client->fetch));
	}
	free(url);
	return result;
}

static bool header_is(const struct hub_client *client, const char *name, const char *start)
{
	const char *value = fetch_header(&client->fetch, name);

	return value && text_starts(value, start);
}

int hub_refuse_gated(const struct hub_client *client, struct error *err)
{
	error_format(err, "the dataset is gated");
	return error_hint(err, "accept its terms on its page on the Hub, %s",
			  client->token ? "as the owner of the token in use" : "and set HF_TOKEN");
}

static int refuse_reply(const struct hub_client *client, struct error *err)
{
	long status = client->fetch.status;

	if (header_is(client, "X-Error-Code", "RevisionNotFound")) {
		error_format(err, "there is no such revision");
		return error_hint(err, "name a branch, tag or commit of the dataset");
	}
	if (header_is(client, "X-Error-Code", "EntryNotFound"))
		return error_set(err, "the Hub has no such file");
	if (header_is(client, "X-Error-Code", "GatedRepo"))
		return hub_refuse_gated(client, err);
	if (status == 401 && header_is(client, "X-Error-Message", "Invalid credentials")) {
		error_format(err, "the Hub does not accept the token");
		return error_hint(err, "set HF_TOKEN to a token that is still valid");
	}
	if (status == 401 || header_is(client, "X-Error-Code", "RepoNotFound")) {
		error_format(err, "there is no such dataset, or it is private");
		return error_hint(err,
				  "check its name; a private one needs HF_TOKEN set to a token "
				  "that may read it");
	}
	error_format(err, "the Hub answered with HTTP %ld", status);
	return error_hint(err, status == 429 || status >= 500 ? "try again later"
							      : "check HF_ENDPOINT and HF_TOKEN");
}

/* The seconds that the Hub asks for, as in `RateLimit: "api";r=0;t=42`; or else -1. */
static long wait_asked(const struct hub_client *client)
{
	const char *limit = fetch_header(&client->fetch, "RateLimit");
	const char *seconds = limit ? strstr(limit, ";t=") : NULL;

	if (client->fetch.status != 429)
		return -1;
	seconds = seconds ? seconds + strlen(";t=") : fetch_header(&client->fetch, "Retry-After");
	return seconds ? strtol(seconds, NULL, 10) : -1;
}

/* Returns false if asking again would be of no use. */
static bool wait_to_retry(const struct hub_client *client, int retries)
{
	long status = client->fetch.status, seconds = wait_asked(client);

	if ((status != 429 && status < 500) || retries == MOST_RETRIES ||
	    seconds > LONGEST_WAIT_SECONDS)
		return false;
	if (seconds > 0)
		warning("the Hub asks for a pause of %ld s", seconds);
	poll(NULL, 0, seconds < 0 ? 200 << (2 * retries) : (int)seconds * 1000);
	return !interrupt_signal();
}

int hub_get(struct hub_client *client, const char *place, int64_t offset, struct error *err)
{
	client->fetch.was_cut = false;
	if (start(client, err) < 0)
		return -1;

	char *url = xformat("%s%s", *place == '/' ? client->endpoint : "", place);
	int result, retries = 0;

	do
		result = follow(client, url, offset, err);
	while (result == 0 && wait_to_retry(client, retries++));
	free(url);
	return result < 0 || client->fetch.status / 100 == 2 ? result : refuse_reply(client, err);
}

void hub_client_release(struct hub_client *client)
{
	fetch_release(&client->fetch);
	free(client->endpoint);
	free(client->token);
}
