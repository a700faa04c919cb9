#ifndef BASE_URL_SECRETS_H
#define BASE_URL_SECRETS_H
#include "base/json.h"

/* The credentials in a URL. They are found without libcurl, which refuses a malformed URL. */

/* The user and password of a proxy's URL: all between the scheme and the last "@", so that a
 * password with an unescaped "/" is still whole. Empty if there are none. */
struct span url_proxy_userinfo(const char *url);
/* Appends the text with each %XX decoded. */
void url_add_decoded(struct buf *out, struct span text);
/* Adds the password in "user:password" to the list, as it is written and also decoded. */
void url_add_password(jv *secrets, struct span userinfo);
/* Adds an endpoint's password, and the values in its query that may be keys, to the list. */
void url_add_secrets(jv *secrets, const char *url);
#endif
