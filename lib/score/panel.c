#include "score/panel.h"

#include <stdlib.h>

#include "base/interrupt.h"
#include "model/client.h"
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
	struct client *client;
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
	client_free(seat->client);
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
	    client_new(&seat->client, seat->model, panel->limits, err) < 0) {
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
	       client_has_room(seat->client))
		client_start(seat->client, next_waiting(seat));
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
		busy += client_pending(seat->client) > 0;
	}
	for (struct seat *seat = panel->seats; seat; seat = seat->next) {
		double seconds = busy > 1 ? SHARED_WAIT_SECONDS : WAIT_SECONDS;

		if (client_pending(seat->client))
			client_wait(seat->client, wait ? seconds : 0);
	}
}

bool panel_take(jv *question, jv *reply, struct panel *panel)
{
	for (struct seat *seat = panel->seats; seat; seat = seat->next) {
		if (client_take(question, reply, seat->client))
			return true;
		if (seat->first && (panel->stopped || client_failure(seat->client))) {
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
		client_stop(seat->client, seconds);
}

const struct error *panel_failure(const struct panel *panel)
{
	for (const struct seat *seat = panel->seats; seat; seat = seat->next) {
		if (client_failure(seat->client))
			return client_failure(seat->client);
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
