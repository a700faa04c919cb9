#include "cli/progress.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/interrupt.h"
#include "cli/message.h"
#include "view/table.h"

#define BAR_COLUMNS 20
#define REDRAW_SECONDS 0.1

static void describe(struct buf *line, const struct predict_progress *calls,
		     const struct scoring_tally *scores)
{
	int64_t done = calls->kept + calls->answered;
	double rate = calls->seconds > 0 ? (double)calls->answered / calls->seconds : 0;

	buf_add_char(line, '[');
	for (int64_t i = 0; i < BAR_COLUMNS; i++)
		buf_add_char(line, (i + 1) * calls->total <= done * BAR_COLUMNS ? '#' : '.');
	buf_format(line, "] %lld/%lld  %.1f/s", (long long)done, (long long)calls->total, rate);
	if (scores && scores->scored)
		buf_format(line, "  score %.3f", scores->sum / (double)scores->scored);
	if (calls->errors)
		buf_format(line, "  errors %lld", (long long)calls->errors);
	if (interrupt_count()) {
		buf_add_text(line, "  stopping; Ctrl-C again stops at once");
	} else if (rate > 0) {
		buf_add_text(line, "  ");
		view_duration(line, (double)(calls->total - done) / rate);
		buf_add_text(line, " left");
	}
}

void cli_progress(const struct predict_progress *calls, const struct scoring_tally *scores)
{
	static double next_draw;
	struct buf line = BUF_INIT;
	struct winsize size;

	if (cli_quiet || calls->seconds < next_draw)
		return;
	next_draw = calls->seconds + REDRAW_SECONDS;
	if (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) < 0)
		return;
	describe(&line, calls, scores);
	if (size.ws_col && line.len >= size.ws_col)
		buf_truncate(&line, size.ws_col - 1U);
	cli_status_line(buf_text(&line));
	buf_release(&line);
}

int cli_calls_status(const struct predict_progress *calls, const struct error *stop,
		     const char *first_error, const char *directory)
{
	long long done = calls->kept + calls->answered - calls->errors, total = calls->total;
	const char *advice = "";
	struct error err;

	if (directory && run_exists(directory))
		advice = "the replies so far are kept, and the same command asks only for the rest";
	else if (directory)
		advice = "something removed the run's directory with the replies in it, as "
			 "'git clean -x' does; an --output outside the working tree is safe from "
			 "that";
	cli_status_line(NULL);
	if (stop && stop->system_code == EPIPE && !interrupt_signal())
		return EXIT_SIGNALLED + SIGPIPE;
	if (interrupt_signal()) {
		error_format(&err, "stopped by a signal (%s), with %lld of %lld items answered",
			     strsignal(interrupt_signal()), done, total);
		error_format_hint(&err, "%s", advice);
	} else if (stop) {
		error_format(&err, "stopped with %lld of %lld items answered: %s", done, total,
			     stop->message);
		error_format_hint(&err, "%s%s%s", stop->hint, *stop->hint && directory ? "; " : "",
				  advice);
	} else if (first_error) {
		error_format(&err, "%lld of %lld items ended in errors, first %s",
			     (long long)calls->errors, total, first_error);
		error_format_hint(&err, "%s", advice);
	} else {
		return EXIT_DONE;
	}
	cli_report(&err);
	return interrupt_signal() ? EXIT_SIGNALLED + interrupt_signal() : EXIT_INCOMPLETE;
}
