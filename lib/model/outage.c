#include "model/outage.h"

#include <math.h>

/* With the time that a connection may take to fail, before and after, this is under a minute. */
#define DOWN_SECONDS 35.0
/* A healthy server may refuse every call for a minute under a rate limit, so this is longer. */
#define LIMITED_SECONDS 600.0
/* Fewer may be items that break the server, beside slow calls that will succeed. */
#define DOWN_CALLS 4
#define HOPEFUL_SECONDS 2.0

void outage_answered(struct outage *outage)
{
	*outage = (struct outage){ .era = outage->era + 1, .heard_at = outage->heard_at };
}

void outage_heard(struct outage *outage, double now)
{
	outage->heard_at = now;
	outage->silent_for = 0;
}

void outage_timed_out(struct outage *outage, double seconds, double now)
{
	outage->silent_for = fmax(outage->silent_for, fmin(seconds, now - outage->heard_at));
}

bool outage_is_likely(const struct outage *outage)
{
	return outage->silent_for >= DOWN_SECONDS;
}

void outage_failed(struct outage *outage, int64_t *mark, double started, double now, bool limited,
		   double wait)
{
	if (!outage->calls)
		outage->began = now - outage->silent_for;
	if (*mark != outage->era + 1)
		outage->calls++;
	*mark = outage->era + 1;
	outage->slowest = fmax(outage->slowest, now - started);
	outage->ends_at = fmax(outage->ends_at,
			       outage->began + wait + (limited ? LIMITED_SECONDS : DOWN_SECONDS));
}

bool outage_is_down(const struct outage *outage, double oldest, double now)
{
	/* An attempt that has outlasted every failure by far is probably being answered. */
	bool hopeful = now - oldest > 2 * outage->slowest + HOPEFUL_SECONDS;

	return outage->calls >= DOWN_CALLS && now >= outage->ends_at && !hopeful;
}
