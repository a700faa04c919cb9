#include "model/rate_limiter.h"

#include <math.h>

#define DOUBLING_SECONDS 0.25
/* A period has both so many seconds and so many calls; fewer while the rate is being doubled. */
#define PERIOD_SECONDS 1.0
#define PERIOD_CALLS 24
#define SEARCH_SHARE 0.25
/* How far above the accepted rate calls are sent, which is about the share that is refused. */
#define MARGIN 0.02
#define PROBE 1.5
/* So many refusals in a row end a period at once. */
#define STORM 6
#define FIRST_PAUSE 0.25
#define LONGEST_PAUSE 4.0
#define LONGEST_ASKED_PAUSE 60.0
#define LOWEST_RATE 0.1
#define LOWEST_FIRST_RATE 8.0
/* A start that came late by up to this much does not delay the next. */
#define SLACK_SECONDS 0.02
#define LATENCY_SAMPLES 8

void rate_limiter_init(struct rate_limiter *rate_limiter, double window, double ceiling, double rpm,
		       double tpm)
{
	*rate_limiter = (struct rate_limiter){ .window = window,
					       .ceiling = ceiling,
					       .rate = INFINITY,
					       .rpm = rpm,
					       .tpm = tpm,
					       .gain = MARGIN,
					       .cut_at = -1 };
}

double rate_limiter_due(const struct rate_limiter *rate_limiter)
{
	return fmax(rate_limiter->rate_due, fmax(rate_limiter->rpm_due, rate_limiter->tpm_due));
}

static void begin_period(struct rate_limiter *rate_limiter, double now)
{
	rate_limiter->earlier_accepted = rate_limiter->sent - rate_limiter->refused;
	rate_limiter->earlier_seconds = now - rate_limiter->since;
	rate_limiter->since = now;
	rate_limiter->sent = rate_limiter->refused = 0;
}

/*
 * Some servers refuse a share of calls however slowly they come, and following the accepted rate
 * would then end at a standstill. So when that rate keeps falling, a faster one is tried, and
 * raised for as long as more gets through.
 */
static void follow(struct rate_limiter *rate_limiter, double sent, double accepted)
{
	bool probe = rate_limiter->probing
			     ? accepted > 1.2 * rate_limiter->reference
			     : rate_limiter->cuts >= 3 && accepted < 0.8 * rate_limiter->reference;

	if (probe || rate_limiter->probing)
		rate_limiter->cuts = 0;
	/* The first periods flatter the server, which lets a burst through. */
	if (rate_limiter->cuts++ < 2 || accepted > rate_limiter->reference)
		rate_limiter->reference = accepted;
	rate_limiter->probing = probe;
	rate_limiter->rate = fmax(probe ? sent * PROBE : accepted * (1 + MARGIN), LOWEST_RATE);
	rate_limiter->gain = MARGIN;
}

static void end_period(struct rate_limiter *rate_limiter, double now)
{
	double share = rate_limiter->gain < 1 ? 1 : SEARCH_SHARE,
	       seconds = now - rate_limiter->since;

	if (seconds < PERIOD_SECONDS * share || rate_limiter->sent < PERIOD_CALLS * share)
		return;
	if (rate_limiter->refused > 0) {
		follow(rate_limiter, rate_limiter->sent / seconds,
		       (rate_limiter->sent - rate_limiter->refused) / seconds);
	} else if (rate_limiter->rate < 2 * rate_limiter->sent / seconds) {
		rate_limiter->rate *= rate_limiter->probing ? PROBE : 1 + rate_limiter->gain;
		rate_limiter->gain = fmin(2 * rate_limiter->gain, 1);
	}
	begin_period(rate_limiter, now);
}

static void space(double *due, double now, double seconds)
{
	*due = fmax(*due, now - SLACK_SECONDS) + seconds;
}

void rate_limiter_started(struct rate_limiter *rate_limiter, double now, double tokens)
{
	end_period(rate_limiter, now);
	rate_limiter->sent++;
	rate_limiter->unrefused++;
	space(&rate_limiter->rate_due, now, 1 / rate_limiter->rate);
	/* The slack is paid for, so that no minute holds more than its share. */
	space(&rate_limiter->rpm_due, now, (60 + SLACK_SECONDS) / rate_limiter->rpm);
	space(&rate_limiter->tpm_due, now, tokens * (60 + SLACK_SECONDS) / rate_limiter->tpm);
}

void rate_limiter_correct(struct rate_limiter *rate_limiter, double tokens)
{
	rate_limiter->tpm_due += tokens * 60 / rate_limiter->tpm;
}

void rate_limiter_replied(struct rate_limiter *rate_limiter, double now, double latency,
			  double timeout, bool full)
{
	if (now - latency > rate_limiter->cut_at)
		rate_limiter->in_a_row = 0;
	rate_limiter->replies++;
	rate_limiter->latency +=
		(latency - rate_limiter->latency) / fmin(rate_limiter->replies, LATENCY_SAMPLES);
	if (rate_limiter->replies <= LATENCY_SAMPLES)
		rate_limiter->first_latency = rate_limiter->latency;
	if (now >= rate_limiter->growth_limit_due) {
		rate_limiter->growth_limit = fmin(2 * rate_limiter->window, rate_limiter->ceiling);
		rate_limiter->growth_limit_due = now + DOUBLING_SECONDS;
	}
	/* A server that queues calls refuses none: it only gets slower, until they time out. */
	if (full && (rate_limiter->latency < timeout / 16 ||
		     rate_limiter->latency < 1.5 * rate_limiter->first_latency))
		rate_limiter->window = fmin(rate_limiter->window + 1, rate_limiter->growth_limit);
}

/* A run of refusals means that the rate is far too high, or that the server is shut for a while. */
static void sit_out(struct rate_limiter *rate_limiter, double now, double wait)
{
	double accepted =
		rate_limiter->sent - rate_limiter->refused + rate_limiter->earlier_accepted;
	double rate = accepted / fmax(now - rate_limiter->since + rate_limiter->earlier_seconds,
				      PERIOD_SECONDS);

	if (isinf(rate_limiter->rate)) {
		rate_limiter->rate = fmax(rate, LOWEST_FIRST_RATE);
		/* With next to nothing accepted, the right rate is anyone's guess. */
		rate_limiter->gain = rate < LOWEST_FIRST_RATE ? 1 : MARGIN;
	} else if (accepted > 0) {
		rate_limiter->rate = fmax(
			fmin(fmax(rate, rate_limiter->rate / 2), rate_limiter->rate), LOWEST_RATE);
		rate_limiter->gain = MARGIN;
	}
	rate_limiter->pause =
		fmin(accepted > 0 ? FIRST_PAUSE : fmax(2 * rate_limiter->pause, FIRST_PAUSE),
		     LONGEST_PAUSE);
	rate_limiter->rate_due = now + fmax(rate_limiter->pause, fmin(wait, LONGEST_ASKED_PAUSE));
	rate_limiter->cut_at = now;
	rate_limiter->cuts = 0;
	rate_limiter->probing = false;
	rate_limiter->sent = rate_limiter->refused = rate_limiter->earlier_accepted =
		rate_limiter->earlier_seconds = 0;
	rate_limiter->since = rate_limiter->rate_due;
}

void rate_limiter_refused(struct rate_limiter *rate_limiter, double now, double started,
			  double wait)
{
	if (started <= rate_limiter->cut_at)
		return;
	/* Replies may be slow, so the calls that have not been refused count as accepted. */
	if (rate_limiter->unrefused > 1 + rate_limiter->in_a_row / 3)
		rate_limiter->in_a_row = 0;
	rate_limiter->unrefused = rate_limiter->in_a_row ? rate_limiter->unrefused - 1 : 0;
	rate_limiter->refused++;
	if (++rate_limiter->in_a_row >= STORM) {
		sit_out(rate_limiter, now, wait);
		rate_limiter->in_a_row = STORM - 1;
		rate_limiter->unrefused = 0;
	}
}

void rate_limiter_timed_out(struct rate_limiter *rate_limiter, double now, double started)
{
	if (started <= rate_limiter->cut_at)
		return;
	rate_limiter->cut_at = now;
	rate_limiter->window = fmax(floor(rate_limiter->window / 2), 1);
}
