#ifndef RUN_ORDER_H
#define RUN_ORDER_H
#include "base/json.h"

/*
 * The order of runs: by their dates, unless the times of a branch's commits go backwards. Then a
 * clock was wrong, and the branch gives the order. A rescored run comes right after its source.
 * `runs` and `places` are objects by run_id, of runs as in run/history.h and of places as from
 * runs_list, in its order.
 */

/* A list of the runs, the latest first. */
jv order_latest_first(jv runs, jv places);
/* A list of the places in the order in which to read their runs, to find the latest soonest. */
jv order_for_reading(jv places);
/* Whether the latest `wanted` runs are among those read, if `next` is the first place not read. */
bool order_has_latest(jv runs, jv places, jv next, int64_t wanted);

/* Warns, and returns true, if the date of the run at this position of a list from
 * order_latest_first disagrees with that position, or lies in the future. */
bool order_warn_of_date(jv sorted, int position);
/* Warns of the first run in such a list whose date cannot be right. Runs that merely overlapped, or
 * were recorded late, are passed over. */
void order_warn_of_clocks(jv sorted, jv places);
/* Warns if a run that ranks below the one at this position was recorded right after it. */
void order_warn_of_overlap(jv sorted, int position, jv places);
#endif
