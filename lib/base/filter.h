#ifndef BASE_FILTER_H
#define BASE_FILTER_H
#include "base/json.h"

/*
 * A jq filter that may have come from a stranger. It runs in a child process with no
 * environment and no files, and with a bound on its memory and on its time for each input,
 * because libjq can abort, overflow its stack or never return.
 *
 * Inputs are fed ahead so that the child works while its results are used. Errors do not say
 * which filter or input they are about.
 */
struct filter;

/* Starts the filter with a limit of `seconds` of processor time for each input. */
int filter_start_timed(struct filter **out, const char *program, double seconds, struct error *err);
/* Queues an input. Returns false, taking nothing, if results must be read first. */
bool filter_feed(struct filter *filter, jv input);
/* Returns 1 and the next result for the oldest input fed, or 0 once that input has no more. */
int filter_result(jv *out, struct filter *filter, struct error *err);
/* Whether a failure has left it unable to take another input. */
bool filter_is_dead(const struct filter *filter);
void filter_free(struct filter *filter);
#endif
