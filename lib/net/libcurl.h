#ifndef NET_LIBCURL_H
#define NET_LIBCURL_H
/* What the files of lib/net share. Nothing above them sees libcurl. */
#define CURL_DISABLE_TYPECHECK /* whose macros cannot call through a pointer */
#include <curl/curl.h>

#include "base/lazy_load.h"

/* clang-format off */
#define LIBCURL_FUNCTIONS(each) \
	each(curl_easy_cleanup)  each(curl_easy_getinfo) \
	each(curl_easy_header) each(curl_easy_init) each(curl_easy_perform) \
	each(curl_easy_setopt) each(curl_easy_strerror) each(curl_free) each(curl_getdate) \
	each(curl_global_cleanup) each(curl_global_init) each(curl_multi_add_handle) \
	each(curl_multi_cleanup) each(curl_multi_info_read) each(curl_multi_init) \
	each(curl_multi_remove_handle) each(curl_multi_setopt) each(curl_multi_socket_action) \
	each(curl_slist_append) each(curl_slist_free_all) each(curl_url) each(curl_url_cleanup) \
	each(curl_url_get) each(curl_url_set)
/* clang-format on */

struct libcurl {
	LIBCURL_FUNCTIONS(LAZY_POINTER)
};

/* libcurl's functions, once libcurl_load or libcurl_start has succeeded. */
extern struct libcurl libcurl;

/* Loads the shared library, unless that has been done. */
int libcurl_load(struct error *err);
/* Loads and initialises it for transfers. Pair it with curl_global_cleanup. */
int libcurl_start(struct error *err);
/* A handle that verifies TLS by the usual variables, and gives up connecting in good time. */
CURL *libcurl_handle(void);
/* A header of the handle's last reply, or NULL. Valid until the next call. */
const char *libcurl_header(CURL *easy, const char *name);
#endif
