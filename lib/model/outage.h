#ifndef MODEL_OUTAGE_H
#define MODEL_OUTAGE_H
#include "base/util.h"

/* Tells an endpoint that is down from items that fail. Starts zeroed, and reads no clock. */
struct outage {
	double ends_at; /* when the endpoint counts as down, if nothing gets through until then */
	double began, slowest; /* the second is the longest that a failure took to come */
	int64_t calls;	       /* the different calls that have failed since the last answer */
	int64_t era;	       /* how many answers there have been */
	double heard_at;   /* when anything last came from the endpoint, or nothing was awaited */
	double silent_for; /* how long it had been silent when an attempt last timed out */
};

/* The server gave a reply, or an error that is about the item. */
void outage_answered(struct outage *outage);
/* Something came from the endpoint, or nothing is awaited from it. */
void outage_heard(struct outage *outage, double now);
/* An attempt got nothing for so many seconds, and timed out. As far as no other call got anything
 * either, they count towards the outage. To be called before outage_failed. */
void outage_timed_out(struct outage *outage, double seconds, double now);
/* Whether it has been silent for so long that the calls in flight should end before more start. */
bool outage_is_likely(const struct outage *outage);
/*
 * An attempt failed in a way that may pass. *mark is the call's own, and starts as 0. `limited` is
 * whether that was a rate limit, and `wait` how long the server asked to be left alone.
 */
void outage_failed(struct outage *outage, int64_t *mark, double started, double now, bool limited,
		   double wait);
/* `oldest` is when the oldest attempt in flight started; `now` if there is none. */
bool outage_is_down(const struct outage *outage, double oldest, double now);
#endif
