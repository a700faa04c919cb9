/* The pace and the outage rule, against servers that are simulated on a made-up clock. */
#include "model/rate_limiter.h"

#include <math.h>

#include "check.h"
#include "model/outage.h"

#define STEP 0.001
#define CEILING 256
#define REFUSAL_SECONDS 0.002

enum limit {
	BUCKET,	   /* `rate` a second, and `size` at once */
	WINDOW,	   /* `rate` a second, counted in fixed windows of `size` seconds */
	IN_FLIGHT, /* `size` calls at a time */
	AT_RANDOM, /* refuses the share `size` of all calls, however slowly they come */
};

struct server {
	const char *name;
	enum limit limit;
	double rate, size, latency, seconds;
	double least_share, most_refused; /* of `rate`, and of the calls */
};

struct flight {
	double started, ends;
	bool refused;
};

struct simulation {
	struct rate_limiter rate_limiter;
	struct flight flights[CEILING];
	int count, served;
	double level, sent, accepted;
};

static double fraction(void)
{
	return (double)random_below(1000000) / 1e6;
}

static bool admits(struct simulation *sim, const struct server *server)
{
	if (server->limit == IN_FLIGHT)
		return sim->served < server->size;
	if (server->limit == AT_RANDOM)
		return fraction() >= server->size;
	if (sim->level < 1)
		return false;
	sim->level--;
	return true;
}

static void land(struct simulation *sim, double now)
{
	bool full = sim->count >= sim->rate_limiter.window;

	for (int i = 0; i < sim->count; i++) {
		struct flight flight = sim->flights[i];

		if (flight.ends > now)
			continue;
		if (flight.refused)
			rate_limiter_refused(&sim->rate_limiter, now, flight.started, 0);
		else
			rate_limiter_replied(&sim->rate_limiter, now, now - flight.started, 600,
					     full);
		sim->served -= !flight.refused;
		sim->flights[i--] = sim->flights[--sim->count];
	}
}

static void simulate(const struct server *server)
{
	struct simulation sim = { .level = server->size };

	rate_limiter_init(&sim.rate_limiter, 8, CEILING, INFINITY, INFINITY);
	for (long step = 0; step < lround(server->seconds / STEP); step++) {
		double now = (double)step * STEP;

		if (server->limit == BUCKET)
			sim.level = fmin(sim.level + server->rate * STEP, server->size);
		else if (server->limit == WINDOW && step % lround(server->size / STEP) == 0)
			sim.level = server->rate * server->size;
		land(&sim, now);
		while (sim.count < sim.rate_limiter.window &&
		       rate_limiter_due(&sim.rate_limiter) <= now) {
			bool admitted = admits(&sim, server);
			double takes =
				admitted ? server->latency * (0.5 + fraction()) : REFUSAL_SECONDS;

			rate_limiter_started(&sim.rate_limiter, now, 0);
			sim.flights[sim.count++] = (struct flight){ now, now + takes, !admitted };
			sim.sent++;
			sim.served += admitted;
			sim.accepted += admitted;
		}
	}

	double share = sim.accepted / server->seconds / server->rate;
	double refused = 1 - sim.accepted / sim.sent;

	CHECK(share >= server->least_share && refused <= server->most_refused,
	      "%s: %g of its rate, %g refused", server->name, share, refused);
}

static void check_queue(void)
{
	struct rate_limiter rate_limiter;
	double now = 0;

	/* One call at a time, two seconds each: a reply takes as long as the queue is. */
	rate_limiter_init(&rate_limiter, 8, CEILING, INFINITY, INFINITY);
	for (int i = 0; i < 1000; i++)
		rate_limiter_replied(&rate_limiter, now += 2, 2 * rate_limiter.window, 120, true);
	CHECK(2 * rate_limiter.window < 120, "a queue of %g", rate_limiter.window);

	double before = rate_limiter.window;

	rate_limiter_timed_out(&rate_limiter, now, now - 120);
	rate_limiter_timed_out(&rate_limiter, now + 1, now - 119);
	CHECK(rate_limiter.window == floor(before / 2), "%g after %g", rate_limiter.window, before);
}

static void check_outage(void)
{
	struct outage outage = { .calls = 0 };
	int64_t marks[8] = { 0 };

	for (int i = 0; i < 20; i++)
		outage_failed(&outage, &marks[0], i, i, false, 0);
	CHECK(!outage_is_down(&outage, 1000, 1000), "one item is no endpoint");
	for (size_t i = 0; i < ARRAY_SIZE(marks); i++)
		outage_failed(&outage, &marks[i], 20, 20, false, 0);
	CHECK(!outage_is_down(&outage, 30, 30), "a restart is sat out");
	CHECK(outage_is_down(&outage, 40, 40), "within a minute, with time for two connections");
	CHECK(!outage_is_down(&outage, 21, 40), "a slow reply may be on its way");
	outage_answered(&outage);
	CHECK(!outage_is_down(&outage, 40, 40), "it has answered");
	for (size_t i = 0; i < ARRAY_SIZE(marks); i++)
		outage_failed(&outage, &marks[i], 100, 100, true, 0);
	CHECK(!outage_is_down(&outage, 200, 200), "a minute's limit is sat out");
	CHECK(outage_is_down(&outage, 1000, 1000), "but not one that never lifts");
}

/* Four calls that started at 0 fail at `now`, after so long a silence. */
static struct outage after_timeouts(double heard_at, double silence, double now)
{
	struct outage outage = { .calls = 0 };

	outage_heard(&outage, heard_at);
	for (int i = 0; i < 4; i++) {
		int64_t mark = 0;

		outage_timed_out(&outage, silence, now);
		outage_failed(&outage, &mark, 0, now, false, 0);
	}
	return outage;
}

static void check_silence(void)
{
	struct outage outage = after_timeouts(0, 600, 600);

	CHECK(outage_is_down(&outage, 600, 600),
	      "a server that never answers gets no second round");
	CHECK(outage_is_likely(&outage), "and no new call meanwhile");
	outage_heard(&outage, 601);
	CHECK(!outage_is_likely(&outage), "until something comes");
	outage = after_timeouts(590, 600, 600);
	CHECK(!outage_is_down(&outage, 600, 600) && !outage_is_likely(&outage),
	      "another call was being answered");
	outage = after_timeouts(0, 0, 600);
	CHECK(!outage_is_down(&outage, 610, 610), "a restart during long calls is sat out");
	outage = after_timeouts(0, 2, 2);
	CHECK(!outage_is_down(&outage, 20, 20) && !outage_is_likely(&outage),
	      "and so is a pause under a short timeout");
}

int main(void)
{
	static const struct server servers[] = {
		{ "a bucket of 50", BUCKET, 50, 50, 0.002, 30, 0.9, 0.05 },
		{ "a bucket of 50, 0.2 s a reply", BUCKET, 50, 50, 0.2, 30, 0.9, 0.05 },
		{ "a bucket of 50, 2 s a reply", BUCKET, 50, 50, 2, 120, 0.9, 0.05 },
		{ "a bucket of 2", BUCKET, 50, 2, 0.002, 60, 0.9, 0.05 },
		{ "a minute's bucket", BUCKET, 50, 3000, 0.002, 120, 0.9, 0.05 },
		{ "60 a minute", BUCKET, 1, 60, 2, 1200, 0.9, 0.05 },
		{ "windows of a second", WINDOW, 50, 1, 0.002, 30, 0.9, 0.05 },
		{ "windows of a second, 0.2 s", WINDOW, 50, 1, 0.2, 30, 0.9, 0.05 },
		{ "windows of a minute", WINDOW, 10, 60, 1, 1200, 0.9, 0.15 },
		{ "20 at a time", IN_FLIGHT, 20, 20, 1, 300, 0.75, 0.1 },
		{ "2 at a time", IN_FLIGHT, 0.4, 2, 5, 1200, 0.6, 0.3 },
		/* Here the rate is what the ceiling allows. */
		{ "8% at random", AT_RANDOM, 128, 0.08, 2, 300, 0.6, 1 },
		{ "30% at random", AT_RANDOM, 128, 0.3, 2, 300, 0.15, 1 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(servers); i++)
		simulate(&servers[i]);
	check_queue();
	check_outage();
	check_silence();
	return 0;
}
