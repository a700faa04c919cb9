#include "score/panel.h"

#include <stdlib.h>

#include "base/interrupt.h"
#include "model/caller.h"
#include "model/extra_body.h"

#define WAIT_SECONDS 0.1
/* Each caller has a loop of its own, so none may be waited on for long while another is busy. */
#define SHARED_WAIT_SECONDS 0.002

struct waiting {
	struct waiting *next;
	jv question;
};

struct seat {
	struct seat *next;
	jv who;
	struct model *model;
	struct caller *caller;
	struct waiting *first, *last;
};

struct panel {
	jv limits;
	struct seat *seats;
	bool stopped;
};

struct panel *panel_new(jv limits)
{
	struct panel *panel = xalloc(sizeof(*panel));

	panel->limits = jv_copy(limits);
	return panel;
}

static jv next_waiting(struct seat *seat)
{
	struct waiting *first = seat->first;
	jv question = first->question;

	seat->first = first->next;
	free(first);
	return question;
}

static void free_seat(struct seat *seat)
{
	while (seat->first)
		jv_free(next_waiting(seat));
	caller_free(seat->caller);
	model_free(seat->model);
	jv_free(seat->who);
	free(seat);
}

static struct seat *find_seat(struct panel *panel, jv named, struct error *err)
{
	static const char *const keys[] = { "model", "settings", NULL };
	jv who = json_pick(named, keys);
	struct seat *seat = panel->seats;

	while (seat && !json_equal(seat->who, who))
		seat = seat->next;
	if (seat) {
		jv_free(who);
		return seat;
	}
	seat = xalloc(sizeof(*seat));
	seat->who = who;
	if (model_open(&seat->model, who, err) < 0 ||
	    caller_new(&seat->caller, seat->model, panel->limits, err) < 0) {
		free_seat(seat);
		return NULL;
	}
	extra_body_warn_of_judge(seat->model->settings);
	seat->next = panel->seats;
	panel->seats = seat;
	return seat;
}

int panel_invite(struct panel *panel, jv who, struct error *err)
{
	return find_seat(panel, who, err) ? 0 : -1;
}

static void start_calls(const struct panel *panel, struct seat *seat)
{
	while (seat->first && !panel->stopped && !interrupt_signal() &&
	       caller_has_room(seat->caller))
		caller_start(seat->caller, next_waiting(seat));
}

int panel_ask(struct panel *panel, jv question, struct error *err)
{
	struct seat *seat = find_seat(panel, question, err);

	if (!seat) {
		jv_free(question);
		return -1;
	}

	struct waiting *waiting = xalloc(sizeof(*waiting));

	waiting->question = question;
	*(seat->first ? &seat->last->next : &seat->first) = waiting;
	seat->last = waiting;
	start_calls(panel, seat);
	return 0;
}

void panel_turn(struct panel *panel, bool wait)
{
	size_t busy = 0;

	for (struct seat *seat = panel->seats; seat; seat = seat->next) {
		start_calls(panel, seat);
		busy += caller_pending(seat->caller) > 0;
	}
	for (struct seat *seat = panel->seats; seat; seat = seat->next) {
		double seconds = busy > 1 ? SHARED_WAIT_SECONDS : WAIT_SECONDS;

		if (caller_pending(seat->caller))
			caller_wait(seat->caller, wait ? seconds : 0);
	}
}

bool panel_take(jv *question, jv *reply, struct panel *panel)
{
	for (struct seat *seat = panel->seats; seat; seat = seat->next) {
		if (caller_take(question, reply, seat->caller))
			return true;
		if (seat->first && (panel->stopped || caller_failure(seat->caller))) {
			*question = next_waiting(seat);
			*reply = jv_invalid();
			return true;
		}
		start_calls(panel, seat);
	}
	return false;
}

void panel_stop(struct panel *panel, double seconds)
{
	panel->stopped = true;
	for (struct seat *seat = panel->seats; seat; seat = seat->next)
		caller_stop(seat->caller, seconds);
}

const struct error *panel_failure(const struct panel *panel)
{
	for (const struct seat *seat = panel->seats; seat; seat = seat->next) {
		if (caller_failure(seat->caller))
			return caller_failure(seat->caller);
	}
	return NULL;
}

void panel_free(struct panel *panel)
{
	if (!panel)
		return;
	while (panel->seats) {
		struct seat *seat = panel->seats;

		panel->seats = seat->next;
		free_seat(seat);
	}
	jv_free(panel->limits);
	free(panel);
}
