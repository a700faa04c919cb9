#ifndef CLI_PROGRESS_H
#define CLI_PROGRESS_H
#include "stage/predict.h"
#include "stage/score.h"

/* Draws the progress bar, if stderr is a terminal. `scores` may be NULL. */
void cli_progress(const struct predict_progress *calls, const struct scoring_tally *scores);
/*
 * Says on stderr why the calls did not all end well, if they did not, and returns the exit
 * status. `stop` and `first_error` may be NULL, and so is `directory` if no replies were stored.
 */
int cli_calls_status(const struct predict_progress *calls, const struct error *stop,
		     const char *first_error, const char *directory);
#endif
