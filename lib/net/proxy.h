#ifndef NET_PROXY_H
#define NET_PROXY_H
#include "base/json.h"

/* The passwords in the proxy variables. They are read without libcurl, which refuses or misreads
 * the very URLs that it would go on to quote. */

/* A list of every form in which one of those passwords may be repeated. */
jv proxy_secrets(void);
/* The message as a new string, without any of those. */
jv proxy_redact(const char *message);
/* The name of a malformed proxy variable, some of which libcurl's message may show; or NULL. */
const char *proxy_shown_in(const char *message);
#endif
