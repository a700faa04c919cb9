#include "model/caller.h"

#include <math.h>
#include <stdlib.h>
#include <sys/queue.h>

#include "base/digest.h"
#include "model/budget.h"
#include "model/call_limits.h"
#include "model/outage.h"
#include "model/pace.h"
#include "model/protocol.h"
#include "model/refusals.h"
#include "model/reply.h"
#include "model/transport.h"
#include "model/usage.h"

/* An endpoint that has never answered is more likely mistyped than restarting. */
#define UNSEEN_RETRIES 3
/* Refusals use up no retry while other calls get through, but only so many of them. */
#define FREE_RETRIES 50
#define FIRST_BACKOFF 0.5
#define LONGEST_BACKOFF 30.0
#define LONGEST_WAIT 3600.0
#define TURN_SECONDS 0.1
/* Calls that wait for a retry leave their places to new ones, up to so many. */
#define MOST_WAITING 256
#define MOST_WAITING_IN_OUTAGE 32
/* How long an endpoint may send nothing before the user is told. */
#define QUIET_SECONDS 20.0
/* For guessing a call's tokens. */
#define FIRST_OUTPUT_TOKENS 1000

struct call {
	TAILQ_ENTRY(call) link;
	jv ticket, reply; /* while it waits, the reply is its last failure */
	void *attempt;
	int64_t attempts, excused, outage_mark, era;
	double due, deadline; /* when it is tried again; when its ticket's `within` runs out */
	double started, heard_at, tokens;
	size_t heard;
	bool sampled; /* by refusals_sample */
};

struct calls {
	TAILQ_HEAD(, call) list;
	size_t count;
};

struct caller {
	const struct model *model;
	struct loop *loop;
	struct transport *transport;
	struct calls waiting, ready, running, finished;
	size_t held;
	struct call_limits limits;
	struct pace pace;
	struct budget budget;
	struct outage outage;
	struct refusals refusals;
	jv last_failure;
	bool warned_of_silence;
	bool seen;	      /* the endpoint has been reached */
	bool full;	      /* the window was in use when this turn began */
	double output_tokens; /* of a recent reply, on average */
	/* Time spent elsewhere, as on a blocked pipe or suspended, is kept off this clock, so that
	 * it cannot time out replies that have arrived. */
	double now, last_reading;
	bool stopping, failed;
	double cancel_at;
	struct error failure;
};

static void (*log_handler)(const char *message);

void caller_set_log(void (*handler)(const char *message))
{
	log_handler = handler;
}

static PRINTF_LIKE(3, 4) void note(const struct caller *caller, const struct call *call,
				   const char *format, ...)
{
	struct buf line = BUF_INIT;
	va_list args;

	if (!log_handler)
		return;
	buf_format(&line, "%.3f %s: ", caller->now,
		   json_get_text(call->ticket, "label", caller->model->full_name));
	va_start(args, format);
	buf_vformat(&line, format, args);
	va_end(args);
	log_handler(buf_text(&line));
	buf_release(&line);
}

static struct call *first(const struct calls *calls)
{
	return TAILQ_FIRST(&calls->list);
}

/* Either list may be NULL. */
static void move(struct call *call, struct calls *from, struct calls *to)
{
	if (from) {
		TAILQ_REMOVE(&from->list, call, link);
		from->count--;
	}
	if (to) {
		TAILQ_INSERT_TAIL(&to->list, call, link);
		to->count++;
	}
}

int caller_new(struct caller **out, const struct model *model, jv limits, struct error *err)
{
	struct caller *caller = xalloc(sizeof(*caller));

	TAILQ_INIT(&caller->waiting.list);
	TAILQ_INIT(&caller->ready.list);
	TAILQ_INIT(&caller->running.list);
	TAILQ_INIT(&caller->finished.list);
	caller->model = model;
	caller->last_reading = clock_seconds();
	caller->cancel_at = INFINITY;
	caller->limits = call_limits_read(model, limits);
	caller->output_tokens =
		fmin(json_number(json_get(model->settings, "max_tokens")), FIRST_OUTPUT_TOKENS);
	pace_init(&caller->pace, caller->limits.first, caller->limits.ceiling, caller->limits.rpm,
		  caller->limits.tpm);

	size_t most = (size_t)caller->pace.ceiling;

	if (budget_init(&caller->budget, model, limits, err) < 0 ||
	    loop_new(&caller->loop, caller->limits.descriptors, err) < 0 ||
	    (!model->program &&
	     transport_http(&caller->transport, model, caller->loop, most, err) < 0)) {
		caller_free(caller);
		return -1;
	}
	if (model->program)
		caller->transport = transport_exec(model, caller->loop);
	*out = caller;
	return 0;
}

static bool has_place(const struct caller *caller)
{
	return (double)(caller->running.count + caller->finished.count + caller->held) <
		       caller->pace.window &&
	       !(caller->running.count && outage_is_likely(&caller->outage));
}

bool caller_has_room(const struct caller *caller)
{
	size_t most = caller->outage.calls < MOST_WAITING_IN_OUTAGE ? MOST_WAITING
								    : MOST_WAITING_IN_OUTAGE;

	return !caller->stopping && !caller->ready.count && has_place(caller) &&
	       caller->waiting.count < most;
}

size_t caller_pending(const struct caller *caller)
{
	return caller->waiting.count + caller->ready.count + caller->running.count +
	       caller->finished.count;
}

void caller_hold_places(struct caller *caller, size_t count)
{
	caller->held = count;
}

struct loop *caller_loop(const struct caller *caller)
{
	return caller->loop;
}

void caller_spend(struct caller *caller, jv reply)
{
	budget_spend(&caller->budget, reply);
	refusals_count(&caller->refusals, false, &(struct outcome){ .reply = reply });
}

void caller_stop(struct caller *caller, double seconds)
{
	caller->stopping = true;
	caller->cancel_at = fmin(caller->cancel_at, caller->now + seconds);
}

const struct error *caller_failure(const struct caller *caller)
{
	return caller->failed ? &caller->failure : NULL;
}

/* Calls in flight may yet be paid for, so they are waited for. */
static void fail(struct caller *caller, const char *preface, const char *message, const char *hint)
{
	if (!caller->failed) {
		error_format(&caller->failure, "%s%s", preface, message);
		error_format_hint(&caller->failure, "%s", hint ? hint : "");
	}
	caller->failed = true;
	caller_stop(caller, INFINITY);
}

static const char *message_of(jv reply)
{
	return json_get_text(json_get(reply, "error"), "message", "");
}

static void count_reply(struct caller *caller, struct call *call)
{
	jv usage = json_get(call->reply, "usage");
	double tokens = (double)usage_tokens(usage), seconds = caller->now - call->started;

	if (tokens >= 0) {
		pace_correct(&caller->pace, tokens - call->tokens);
		caller->output_tokens +=
			((double)json_get_count(usage, "output_tokens") - caller->output_tokens) /
			fmin(caller->pace.replies + 1, 16);
	} else if (jv_is_valid(usage)) {
		caller->budget.uncounted = true;
	}
	pace_replied(&caller->pace, caller->now, seconds,
		     fmin(caller->limits.timeout, caller->limits.stall_timeout), caller->full);
	note(caller, call, "replied in %.3f s", seconds);
}

static void count_failure(struct caller *caller, struct call *call, const struct outcome *outcome)
{
	bool limited = member_is(json_get(call->reply, "error"), "kind", "rate_limit");

	if (outcome->timed_out)
		outage_timed_out(&caller->outage, caller->now - call->heard_at, caller->now);
	outage_failed(&caller->outage, &call->outage_mark, call->started, caller->now, limited,
		      outcome->wait);
	json_replace(&caller->last_failure, jv_copy(call->reply));
	if (outcome->remedy != REMEDY_SLOW_DOWN)
		return;
	pace_refused(&caller->pace, caller->now, call->started, outcome->wait);
	pace_correct(&caller->pace, -call->tokens);
	if (caller->limits.retries && call->era != caller->outage.era &&
	    call->excused < FREE_RETRIES)
		call->excused++;
	call->era = caller->outage.era;
}

/* Returns whether the call is to be made again, and then sets when. */
static bool plan_retry(struct caller *caller, struct call *call, const struct outcome *outcome)
{
	int64_t used = call->attempts - call->excused;
	bool unreachable = outcome->remedy == REMEDY_UNREACHABLE;
	double backoff = fmin(ldexp(FIRST_BACKOFF, (int)call->attempts - 1), LONGEST_BACKOFF);

	if (outcome->wait > LONGEST_WAIT) {
		fail(caller,
		     "the server asks for a wait of over an hour: ", message_of(call->reply),
		     "come back later");
		return false;
	}
	if (used > caller->limits.retries ||
	    (unreachable && !caller->seen && used > UNSEEN_RETRIES)) {
		if (unreachable)
			fail(caller, "", message_of(call->reply), outcome->hint);
		return false;
	}
	call->due = caller->now + (outcome->wait > 0 ? outcome->wait * (1 + random_fraction() / 8)
						     : backoff * (1 - random_fraction() / 4));
	note(caller, call, "%s; waiting %.3f s%s", message_of(call->reply), call->due - caller->now,
	     outcome->wait > 0 ? ", as the server asks" : "");
	return true;
}

/* Ends a running attempt. */
static void settle(struct caller *caller, struct call *call, struct outcome outcome)
{
	bool again = false, replied = !json_given(json_get(outcome.reply, "error"));
	jv usage = json_get(outcome.reply, "usage");

	if (replied || json_given(usage)) {
		json_set(&outcome.reply, "cost",
			 json_from_number(usage_reply_cost(outcome.reply, caller->model->prices)));
		budget_spend(&caller->budget, outcome.reply);
	}
	if (call->attempt)
		caller->transport->drop(call->attempt);
	call->attempt = NULL;
	json_replace(&call->reply, outcome.reply);
	caller->seen = caller->seen || outcome.remedy != REMEDY_UNREACHABLE;
	if (json_given(json_get(json_get(outcome.reply, "error"), "http_status")))
		outage_heard(&caller->outage, caller->now);
	if (outcome.remedy == REMEDY_STOP) {
		fail(caller, "", message_of(call->reply), outcome.hint);
	} else if (outcome.remedy == REMEDY_NONE) {
		outage_answered(&caller->outage);
	} else {
		count_failure(caller, call, &outcome);
		again = plan_retry(caller, call, &outcome);
	}
	if (!again)
		refusals_count(&caller->refusals, call->sampled, &outcome);
	if (replied)
		count_reply(caller, call);
	else if (!again)
		note(caller, call, "%s; giving up", message_of(call->reply));
	move(call, &caller->running, again ? &caller->waiting : &caller->finished);
}

static void attempt(struct caller *caller, struct call *call)
{
	struct outcome failure = { .remedy = REMEDY_NONE };

	move(call, &caller->ready, &caller->running);
	call->attempts++;
	call->started = call->heard_at = caller->now;
	call->heard = 0;
	/* Corrected when the reply says what it was. */
	if (!isinf(caller->pace.tpm))
		call->tokens =
			usage_guess(json_get(call->ticket, "messages")) + caller->output_tokens;
	pace_started(&caller->pace, caller->now, call->tokens);
	if (isinf(caller->pace.rate))
		note(caller, call, "attempt %lld (%zu in flight of %.0f)",
		     (long long)call->attempts, caller->running.count, caller->pace.window);
	else
		note(caller, call, "attempt %lld (%zu in flight, slowed to %.1f a second)",
		     (long long)call->attempts, caller->running.count, caller->pace.rate);
	call->attempt = caller->transport->start(&failure, caller->transport, call->ticket);
	if (!call->attempt)
		settle(caller, call, failure);
}

static void start_ready(struct caller *caller)
{
	struct error err;

	while (caller->ready.count && !caller->stopping) {
		if (budget_check(&caller->budget, &err) < 0 ||
		    refusals_check(&caller->refusals, &err) < 0)
			fail(caller, "", err.message, err.hint);
		else if (has_place(caller) && pace_due(&caller->pace) <= caller->now)
			attempt(caller, first(&caller->ready));
		else
			break;
	}
}

void caller_start(struct caller *caller, jv ticket)
{
	struct call *call = xalloc(sizeof(*call));

	if (!caller_pending(caller) && !caller->outage.calls)
		outage_heard(&caller->outage, caller->now);
	call->ticket = ticket;
	call->sampled = refusals_sample(&caller->refusals, ticket);
	call->era = caller->outage.era;
	call->deadline = caller->now + fmin(json_number(json_get(ticket, "within")), INFINITY);
	move(call, NULL, &caller->ready);
	start_ready(caller);
	if (log_handler && !call->attempts && pace_due(&caller->pace) > caller->now)
		note(caller, call, "waiting %.3f s, to keep to the rate",
		     pace_due(&caller->pace) - caller->now);
}

static jv out_of_time(void)
{
	return reply_error("timeout", "the item's time ran out before the reply came", 0);
}

static struct outcome timed_out(struct caller *caller, const struct call *call, bool stalled)
{
	char *message =
		stalled ? xformat("nothing came for %g s", caller->limits.stall_timeout)
			: xformat("no reply within the timeout of %g s", caller->limits.timeout);
	struct outcome outcome = { .reply = reply_error("timeout", message, 0) };

	free(message);
	if (caller->transport->retry_timeouts) {
		outcome.remedy = REMEDY_RETRY;
		outcome.timed_out = true;
		/* One that hangs among quick replies is no sign of a queue. */
		if (caller->pace.latency > (caller->now - call->started) / 4)
			pace_timed_out(&caller->pace, caller->now, call->started);
	}
	return outcome;
}

static void check_running(struct caller *caller, struct call *call)
{
	struct transport *transport = caller->transport;
	struct outcome outcome = { .remedy = REMEDY_NONE };

	if (!transport->received || transport->received(call->attempt) > call->heard) {
		call->heard = transport->received ? transport->received(call->attempt) : 0;
		call->heard_at = caller->now;
		outage_heard(&caller->outage, caller->now);
	}

	bool stalled = caller->now >= call->heard_at + caller->limits.stall_timeout;

	if (transport->ended(&outcome, transport, call->attempt)) {
		/* It is as the transport says. */
	} else if (caller->now >= caller->cancel_at) {
		outcome.reply =
			reply_error("cancelled", "the run was stopped before the reply came", 0);
	} else if (caller->now >= call->deadline) {
		outcome.reply = out_of_time();
	} else if (stalled || caller->now >= call->started + caller->limits.timeout) {
		outcome = timed_out(caller, call, stalled);
	} else {
		return;
	}
	settle(caller, call, outcome);
}

/* Moves on the calls of a list that are not in flight. Returns when the next of them is due. */
static double check_idle(struct caller *caller, struct calls *calls)
{
	double due = INFINITY;

	for (struct call *call = first(calls), *next; call; call = next) {
		next = TAILQ_NEXT(call, link);
		if (caller->stopping) {
			if (!call->attempts)
				call->reply = reply_unsent();
			move(call, calls, &caller->finished);
		} else if (caller->now >= call->deadline) {
			json_replace(&call->reply, out_of_time());
			move(call, calls, &caller->finished);
		} else if (calls == &caller->waiting && caller->now >= call->due) {
			move(call, calls, &caller->ready);
		} else {
			due = fmin(due, call->due);
		}
	}
	return due;
}

/* A server that hangs cannot be told from a model that thinks, so the calls go on. */
static void warn_of_silence(struct caller *caller)
{
	double seconds = caller->running.count
				 ? caller->now - fmax(caller->outage.heard_at,
						      first(&caller->running)->started)
				 : 0;
	double limit = fmin(caller->limits.timeout, caller->limits.stall_timeout);

	if (caller->warned_of_silence ||
	    seconds <= fmax(fmin(QUIET_SECONDS, limit / 2), 3 * caller->pace.latency))
		return;
	warning("nothing has come from %s for %.0f s: the model may be thinking, or the server may "
		"hang; a call is given up after %g s (%s)",
		caller->model->endpoint, seconds, limit,
		limit < caller->limits.timeout ? "--stall-timeout" : "--timeout");
	caller->warned_of_silence = true;
}

void caller_wait(struct caller *caller, double seconds)
{
	double due = check_idle(caller, &caller->waiting);

	check_idle(caller, &caller->ready);
	start_ready(caller);
	if (caller->ready.count && has_place(caller))
		due = fmin(due, pace_due(&caller->pace));
	caller->full = !has_place(caller);
	seconds = fmin(fmin(seconds, TURN_SECONDS), due - caller->now);
	caller->transport->turn(caller->transport, caller->finished.count ? 0 : seconds);

	double reading = clock_seconds();

	caller->now += fmin(reading - caller->last_reading, 10 * TURN_SECONDS);
	caller->last_reading = reading;
	for (struct call *call = first(&caller->running), *next; call; call = next) {
		next = TAILQ_NEXT(call, link);
		check_running(caller, call);
	}
	if (!caller->model->program)
		warn_of_silence(caller);
	if (outage_is_down(&caller->outage,
			   caller->running.count ? first(&caller->running)->started : caller->now,
			   caller->now))
		fail(caller, "the endpoint seems to be down: ", message_of(caller->last_failure),
		     member_is(json_get(caller->last_failure, "error"), "kind", "timeout")
			     ? "try again when it is back, or raise --timeout if the model is only "
			       "slow"
			     : "try again when it is back");
	check_idle(caller, &caller->waiting);
}

void caller_turn(struct caller *caller)
{
	caller_wait(caller, TURN_SECONDS);
}

bool caller_take(jv *ticket, jv *reply, struct caller *caller)
{
	struct call *call = first(&caller->finished);

	if (!call)
		return false;
	move(call, &caller->finished, NULL);
	*ticket = call->ticket;
	*reply = call->reply;
	free(call);
	return true;
}

static void free_calls(struct caller *caller, struct calls *calls)
{
	for (struct call *call = first(calls), *next; call; call = next) {
		next = TAILQ_NEXT(call, link);
		if (call->attempt)
			caller->transport->drop(call->attempt);
		jv_free(call->ticket);
		jv_free(call->reply);
		free(call);
	}
}

void caller_free(struct caller *caller)
{
	if (!caller)
		return;
	free_calls(caller, &caller->waiting);
	free_calls(caller, &caller->ready);
	free_calls(caller, &caller->running);
	free_calls(caller, &caller->finished);
	if (caller->transport)
		caller->transport->free(caller->transport);
	loop_free(caller->loop);
	refusals_release(&caller->refusals);
	jv_free(caller->last_failure);
	free(caller);
}
