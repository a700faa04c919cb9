#ifndef DATA_HUB_CLIENT_H
#define DATA_HUB_CLIENT_H
#include "net/fetch.h"

/* Requests to the Hub. Starts zeroed. Errors do not say which dataset they are about. */
struct hub_client {
	struct fetch fetch;
	char *endpoint, *token;
};

bool hub_is_offline(void);
/*
 * Gets a path below the endpoint, or a whole URL, from the byte `offset` on. It follows redirects,
 * gives the token to the Hub alone, and waits when it is told to. Anything but a 2xx reply fails.
 */
int hub_get(struct hub_client *client, const char *place, int64_t offset, struct error *err);
/* Says that the dataset's terms must be accepted. Always -1. */
int hub_refuse_gated(const struct hub_client *client, struct error *err);
void hub_client_release(struct hub_client *client);

/* Makes `to` a copy of the file at `place`, whose {oid, size} are in `file`. The copy appears only
 * once its checksum is right, and a download that was stopped goes on where it was. Its progress is
 * shown under `name`. */
int hub_download(struct hub_client *client, const char *place, jv file, const char *to,
		 const char *name, struct error *err);
#endif
