#include "net/libcurl.h"

#define LIBCURL "libcurl.so.4"
#define CONNECT_SECONDS 10L

struct libcurl libcurl;

int libcurl_load(struct error *err)
{
	static const char *const names[] = { LIBCURL_FUNCTIONS(LAZY_NAME) NULL };

	/* The last of the table is set only if all were found. */
	if (libcurl.curl_url_set || lazy_load(&libcurl, LIBCURL, names, err) == 0)
		return 0;
	error_format_prefix(err, "HTTP needs libcurl");
	return error_hint(err, "install it; Debian calls it libcurl4");
}

int libcurl_start(struct error *err)
{
	if (libcurl_load(err) < 0)
		return -1;

	CURLcode code = libcurl.curl_global_init(CURL_GLOBAL_DEFAULT);

	if (code != CURLE_OK)
		return error_set(err, "cannot start libcurl: %s", libcurl.curl_easy_strerror(code));
	return 0;
}

CURL *libcurl_handle(void)
{
	const char *bundle = env_value("CURL_CA_BUNDLE") ? env_value("CURL_CA_BUNDLE")
							 : env_value("SSL_CERT_FILE");
	CURL *easy = libcurl.curl_easy_init();

	libcurl.curl_easy_setopt(easy, CURLOPT_PROTOCOLS_STR, "http,https");
	libcurl.curl_easy_setopt(easy, CURLOPT_USERAGENT, "assay/" ASSAY_VERSION);
	libcurl.curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
	libcurl.curl_easy_setopt(easy, CURLOPT_TCP_KEEPALIVE, 1L);
	libcurl.curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT, CONNECT_SECONDS);
	/* The parsed bundle is shared between connections only while no directory is set. */
	libcurl.curl_easy_setopt(easy, CURLOPT_CAPATH, env_value("SSL_CERT_DIR"));
	if (bundle)
		libcurl.curl_easy_setopt(easy, CURLOPT_CAINFO, bundle);
	return easy;
}

const char *libcurl_header(CURL *easy, const char *name)
{
	struct curl_header *header;

	if (libcurl.curl_easy_header(easy, name, 0, CURLH_HEADER, -1, &header) != CURLHE_OK)
		return NULL;
	return header->value;
}
