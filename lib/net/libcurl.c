#include "net/libcurl.h"

#include <unistd.h>

#define LIBCURL "libcurl.so.4"
#define CONNECT_SECONDS 10L
#define EXIT_NOT_LOADED 127

const struct libcurl *libcurl(void)
{
	static const char *const names[] = { LIBCURL_FUNCTIONS(LAZY_NAME) NULL };
	static struct libcurl table;
	struct error err;

	if (!table.curl_free && lazy_load(&table, LIBCURL, names, &err) < 0) {
		warning("HTTP needs libcurl (Debian calls it libcurl4): %s", err.message);
		_exit(EXIT_NOT_LOADED);
	}
	return &table;
}

int libcurl_start(struct error *err)
{
	CURLcode code = libcurl()->curl_global_init(CURL_GLOBAL_DEFAULT);

	if (code != CURLE_OK)
		return error_set(err, "cannot start libcurl: %s",
				 libcurl()->curl_easy_strerror(code));
	return 0;
}

CURL *libcurl_handle(void)
{
	const char *bundle = env_value("CURL_CA_BUNDLE") ? env_value("CURL_CA_BUNDLE")
							 : env_value("SSL_CERT_FILE");
	CURL *easy = libcurl()->curl_easy_init();

	libcurl()->curl_easy_setopt(easy, CURLOPT_PROTOCOLS_STR, "http,https");
	libcurl()->curl_easy_setopt(easy, CURLOPT_USERAGENT, "assay/" ASSAY_VERSION);
	libcurl()->curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
	libcurl()->curl_easy_setopt(easy, CURLOPT_TCP_KEEPALIVE, 1L);
	libcurl()->curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT, CONNECT_SECONDS);
	/* The parsed bundle is shared between connections only while no directory is set. */
	libcurl()->curl_easy_setopt(easy, CURLOPT_CAPATH, env_value("SSL_CERT_DIR"));
	if (bundle)
		libcurl()->curl_easy_setopt(easy, CURLOPT_CAINFO, bundle);
	return easy;
}

const char *libcurl_header(CURL *easy, const char *name)
{
	struct curl_header *header;

	if (libcurl()->curl_easy_header(easy, name, 0, CURLH_HEADER, -1, &header) != CURLHE_OK)
		return NULL;
	return header->value;
}
