#ifndef VIEW_REPORT_H
#define VIEW_REPORT_H
#include "store/registry.h"
#include "store/repo.h"

/* Gathers what a report shows, as data for page_write. Its `notes` say what was left out. */

/* One run with its items. `history` is a list of runs to chart beside it, or absent. */
int report_of_run(jv *out, struct repo *repo, jv run, jv history, struct error *err);
/* Each later run in the list against the first. */
int report_of_comparison(jv *out, struct repo *repo, jv runs, struct error *err);
/* The scores over time of each name in the list. */
jv report_of_history(jv runs);
int report_of_catalogue(jv *out, struct registry *registry, struct error *err);
#endif
