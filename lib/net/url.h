#ifndef NET_URL_H
#define NET_URL_H
#include "base/json.h"

/* The text, percent-encoded as one segment of a path. The caller frees it. */
char *url_escape(struct span text);

/* Loads libcurl, which the functions below need. */
int url_init(struct error *err);
/* Sets *out to the base URL with `path`, and any query in it, after its own. */
int url_join(char **out, const char *base, const char *path, struct error *err);
/* As url_join, but first drops `last` from the end of the base URL's path, if it is there. */
int url_join_beside(char **out, const char *base, const char *last, const char *path,
		    struct error *err);
/* The URL without user, password and query, to be shown and stored. The caller frees it. */
char *url_public(const char *url);
/* Whether the URL's path is more than "/". */
bool url_has_path(const char *url);
/* Whether two URLs have the same scheme, host and port. */
bool url_same_origin(const char *a, const char *b);
#endif
