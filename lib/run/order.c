#include "run/order.h"

#include <string.h>
#include <time.h>

/* Clocks that are kept in step still differ by this much. */
#define TOLERATED_SECONDS 2

/* A time as run_date starts, so that the two compare as text. */
static jv date_text(double seconds)
{
	time_t time = (time_t)seconds;
	struct tm parts;
	char text[32] = "";

	if (gmtime_r(&time, &parts))
		strftime(text, sizeof(text), "%Y-%m-%dT%H:%M:%S", &parts);
	return jv_string(text);
}

static const char *date_of(jv run)
{
	return json_get_text(run, "run_date", "");
}

static bool is_rescored(jv run)
{
	return json_has(run, "rescore");
}

/* The latest date that the place's run can have begun at. Commits count whole seconds. */
static jv latest_date(jv place, int slack)
{
	return date_text(json_number(json_get(place, "latest_start")) + 1 + slack);
}

static bool is_dated_after(jv run, jv date)
{
	bool is_after = strcmp(date_of(run), json_text(date)) > 0;

	jv_free(date);
	return is_after;
}

/* The run's date, unless a commit that came after its start was made earlier. */
static jv plausible_date(jv run, jv place)
{
	if (jv_is_valid(place) && is_dated_after(run, latest_date(place, 0)))
		return latest_date(place, 0);
	return jv_string(date_of(run));
}

/* A rank is [date, steps]: so many runs after the one that has this date. Ranks sort by jv_cmp. */
static jv rank_of(jv run, jv place, jv places, jv ranks)
{
	jv rank = JV_ARRAY(plausible_date(run, place), jv_number(0)), id;

	json_each(json_get(place, "follows"), i, id) {
		jv before = json_get_by(ranks, id);
		bool is_clock_wrong =
			json_number(json_at(before, 1)) > 0 ||
			json_number(json_get(json_get_by(places, id), "first_recorded")) >
				json_number(json_get(place, "latest_start"));

		if (is_clock_wrong && jv_is_valid(before) &&
		    jv_cmp(jv_copy(before), jv_copy(rank)) >= 0)
			json_replace(&rank,
				     JV_ARRAY(jv_copy(json_at(before, 0)),
					      jv_number(json_number(json_at(before, 1)) + 1)));
	}
	return rank;
}

/* From each run_id to its rank. Places that have not been read have one too, to pass the order on.
 */
static jv rank_all(jv runs, jv places)
{
	jv ranks = jv_object(), id, each;

	json_each_member(places, id, each)
		json_set(&ranks, json_text(id),
			 rank_of(json_get_by(runs, id), each, places, ranks));
	json_each_member(runs, id, each) {
		if (!jv_is_valid(json_get_by(places, id)))
			json_set(&ranks, json_text(id), rank_of(each, jv_invalid(), places, ranks));
	}
	return ranks;
}

/* From the date of each run that is not rescored, which its rescored runs share, to its id. */
static jv sources_by_date(jv runs)
{
	jv sources = jv_object(), id, run;

	json_each_member(runs, id, run) {
		if (!is_rescored(run))
			json_set(&sources, date_of(run), jv_copy(id));
	}
	return sources;
}

/* The values by their keys, the greatest first. */
static jv descending(owned_jv values, owned_jv keys)
{
	jv ascending = jv_sort(values, keys), sorted = jv_array();

	for (int i = json_length(ascending); i-- > 0;)
		json_append(&sorted, jv_copy(json_at(ascending, i)));
	jv_free(ascending);
	return sorted;
}

jv order_latest_first(jv runs, jv places)
{
	jv ranks = rank_all(runs, places), sources = sources_by_date(runs);
	jv values = jv_array(), keys = jv_array(), id, run;

	json_each_member(runs, id, run) {
		jv source = is_rescored(run) ? json_get(sources, date_of(run)) : jv_invalid();

		json_append(&values, jv_copy(run));
		json_append(&keys,
			    JV_ARRAY(jv_copy(json_get_by(ranks, jv_is_valid(source) ? source : id)),
				     jv_string(json_get_text(json_get(run, "rescore"), "date", "")),
				     jv_copy(id)));
	}
	jv_free(sources);
	jv_free(ranks);
	return descending(values, keys);
}

jv order_for_reading(jv places)
{
	jv values = jv_array(), keys = jv_array(), id, place;

	json_each_member(places, id, place) {
		json_append(&values, jv_copy(place));
		json_append(&keys, jv_copy(json_get(place, "latest_start")));
	}
	return descending(values, keys);
}

/* No run that is still to be read can rank above the latest date of `next`. */
bool order_has_latest(jv runs, jv places, jv next, int64_t wanted)
{
	if (json_length(runs) < wanted)
		return false;

	jv limit = latest_date(next, 0), sources = sources_by_date(runs), id, run;
	bool lacks_source = false;
	int64_t later = 0;

	json_each_member(runs, id, run) {
		jv source = is_rescored(run) ? json_get(sources, date_of(run)) : id;
		jv date =
			plausible_date(run, json_get_by(places, jv_is_valid(source) ? source : id));
		bool is_later = strcmp(json_text(date), json_text(limit)) > 0;

		later += is_later;
		lacks_source |= is_later && !jv_is_valid(source);
		jv_free(date);
	}
	jv_free(sources);
	jv_free(limit);
	return later >= wanted && !lacks_source;
}

static bool warn_if_future(jv run)
{
	bool is_future = is_dated_after(run, date_text((double)time(NULL) + 1 + TOLERATED_SECONDS));

	if (is_future)
		warning("the date of the run %.8s, %.19sZ, lies in the future, so a clock is "
			"wrong; only the runs of one name and model are sure to be in order",
			json_get_text(run, "run_id", ""), date_of(run));
	return is_future;
}

bool order_warn_of_date(jv sorted, int position)
{
	jv run = json_at(sorted, position), other;

	json_each(sorted, i, other) {
		jv later = i < position ? other : run, earlier = i < position ? run : other;

		if (!json_is_text(json_get(run, "branch")) ||
		    !json_equal(json_get(run, "branch"), json_get(other, "branch")) ||
		    strcmp(date_of(later), date_of(earlier)) >= 0)
			continue;
		warning("the run %.8s (%.19sZ) was recorded after %.8s (%.19sZ), and counts as the "
			"later one, though its date is earlier; a clock was wrong",
			json_get_text(later, "run_id", ""), date_of(later),
			json_get_text(earlier, "run_id", ""), date_of(earlier));
		return true;
	}
	return warn_if_future(run);
}

void order_warn_of_clocks(jv sorted, jv places)
{
	jv run;

	json_each(sorted, i, run) {
		jv place = json_get(places, json_get_text(run, "run_id", ""));
		bool is_impossible = jv_is_valid(place) &&
				     is_dated_after(run, latest_date(place, TOLERATED_SECONDS));

		if (is_impossible ? order_warn_of_date(sorted, i) : warn_if_future(run))
			return;
	}
}

void order_warn_of_overlap(jv sorted, int position, jv places)
{
	const char *own = json_get_text(json_at(sorted, position), "run_id", "");
	jv other, id;

	json_each(sorted, i, other) {
		jv follows =
			json_get(json_get(places, json_get_text(other, "run_id", "")), "follows");

		json_each(follows, k, id) {
			if (i > position && strcmp(json_text(id), own) == 0 && !is_rescored(other))
				warning("the run %.8s was recorded after %.8s, but counts as the "
					"earlier one by its date; the runs overlapped, or a clock "
					"was wrong",
					json_get_text(other, "run_id", ""), own);
		}
	}
}
