#include "cli/score.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <unistd.h>

#include "base/interrupt.h"
#include "cli/gate.h"
#include "cli/pipe.h"
#include "run/begin.h"

struct work {
	const struct cli_score_options *options;
	struct scoring *scoring;
	struct stream *records;
	struct writer *out;
	struct run *run;
	jv metrics;
};

static bool wants_totals(const struct cli_score_options *options)
{
	return options->output || options->metrics || gate_is_set(&options->gate);
}

/* Consumes verdict, and keeps it with the run, if there is one. */
static int note_gate(struct run *run, jv verdict, struct error *err)
{
	if (!run || !jv_is_valid(run->meta)) {
		jv_free(verdict);
		return 0;
	}
	return run_set_meta(run, "gate", verdict, err);
}

/* The directory is opened at the first record: by then predict has begun the run there. */
static int open_run(struct work *work, struct error *err)
{
	if (work->run || !work->options->output)
		return 0;
	if (run_open(&work->run, work->options->output, RUN_SCORING, err) < 0)
		return -1;
	if (jv_is_valid(work->run->meta))
		scoring_expect(work->scoring, work->run->meta);
	scoring_keep_in(work->scoring, work->options->output);
	return 0;
}

static int write_record(void *out, jv record, struct error *err)
{
	return writer_record(out, record, err);
}

/* While there is nothing to read, the judges are seen to and what is scored goes out. */
static int await_input(struct work *work, struct error *err)
{
	struct pollfd input = { .fd = STDIN_FILENO, .events = POLLIN };
	bool wait = false;

	while (!stream_ready(work->records) && !interrupt_signal()) {
		if (scoring_turn(work->scoring, wait, err) < 0 || writer_flush(work->out, err) < 0)
			return -1;
		if (poll(&input, 1, scoring_is_busy(work->scoring) ? 0 : -1) > 0)
			break;
		wait = true;
	}
	return 0;
}

/* Consumes record. */
static int take(struct work *work, jv record, struct error *err)
{
	if (open_run(work, err) < 0 ||
	    (json_given(json_get(json_get(record, "selection"), "shard")) &&
	     gate_refuse_shard(&work->options->gate, err) < 0)) {
		jv_free(record);
		return -1;
	}
	if (scoring_push(work->scoring, record, err) == 0)
		return 0;
	return err->system_code ? -1 : stream_blame(work->records, err);
}

static int score_all(struct work *work, struct error *err)
{
	struct error later;
	jv record;
	int got = 0;

	scoring_send_to(work->scoring, write_record, work->out);
	while (got == 0 && (got = await_input(work, err)) == 0 && !interrupt_signal() &&
	       (got = stream_next(&record, work->records, err)) > 0)
		got = take(work, record, err);
	if (scoring_drain(work->scoring, got < 0 ? &later : err) < 0)
		got = -1;
	return writer_flush(work->out, got < 0 ? &later : err) < 0 ? -1 : got;
}

/* Until it is judged, a run with a gate must not pass for a good baseline. */
static int reset_gate(const struct work *work, struct error *err)
{
	struct run *run = work->run;

	if (gate_is_set(&work->options->gate))
		return note_gate(run, gate_pending(&work->options->gate), err);
	if (!run || !json_is_true(json_get(json_get(run->meta, "gate"), "passed")))
		return 0;
	return run_set_meta(run, "gate", jv_invalid(), err);
}

static int write_totals(struct work *work, struct error *err)
{
	if (!wants_totals(work->options))
		return 0;
	if (reset_gate(work, err) < 0 ||
	    scoring_finish(&work->metrics, work->scoring, work->options->output, err) < 0)
		return -1;
	return work->options->metrics ? writer_save_json(work->options->metrics, work->metrics, err)
				      : 0;
}

/* A part of a run may be scored alone; only totals have to be whole. */
static int check_whole(const struct work *work)
{
	struct scoring_tally tally = scoring_tally(work->scoring);
	const struct error *why = scoring_first_error(work->scoring);
	long long missing = wants_totals(work->options) && tally.share > tally.seen
				    ? tally.share - tally.seen
				    : 0;
	struct error err;

	if (!tally.errors && !missing)
		return EXIT_DONE;
	error_format(&err, "incomplete: of %lld items, %lld ended in errors and %lld never came",
		     tally.seen + missing, (long long)tally.errors, missing);
	if (why)
		cli_report(why);
	cli_report(&err);
	return EXIT_INCOMPLETE;
}

static int check_gate(struct work *work)
{
	struct error err;
	jv verdict;

	if (gate_judge(&verdict, &work->options->gate, work->metrics, jv_invalid(), &err) < 0)
		return cli_refuse(&err);

	int status = cli_gate_status(verdict);

	return note_gate(work->run, verdict, &err) < 0 ? cli_refuse(&err) : status;
}

static int score(struct work *work)
{
	struct error err = ERROR_INIT, ignored;
	int result = score_all(work, &err);
	struct scoring_tally tally = scoring_tally(work->scoring);

	if (interrupt_signal()) {
		/* Without a total, the records that were never read would not count as missing. */
		if (tally.total > 0 && write_totals(work, &err) < 0)
			cli_report(&err);
		return EXIT_SIGNALLED + interrupt_signal();
	}
	if (result < 0) {
		/* An earlier stage died in mid-line. The totals then say that items are missing. */
		if (work->records->torn && tally.total > tally.seen)
			write_totals(work, &ignored);
		return err.system_code == EPIPE ? EXIT_SIGNALLED + SIGPIPE : cli_refuse(&err);
	}
	if (!tally.seen) {
		error_format(&err, "there are no items to score");
		error_format_hint(&err,
				  "see whether an earlier stage failed, or a filter left nothing");
		return cli_refuse(&err);
	}
	if (write_totals(work, &err) < 0)
		return cli_refuse(&err);

	int status = check_whole(work);

	return status == EXIT_DONE && gate_is_set(&work->options->gate) ? check_gate(work) : status;
}

int cli_score(const struct cli_score_options *options)
{
	struct work work = { .options = options };
	struct error err;

	if (gate_check(&options->gate, &err) < 0 ||
	    scoring_new(&work.scoring, &options->rule, wants_totals(options), &err) < 0)
		return cli_refuse(&err);
	work.records = cli_input();
	work.out = writer_new(STDOUT_FILENO, "stdout");

	int status = score(&work);

	jv_free(work.metrics);
	writer_free(work.out);
	stream_free(work.records);
	run_free(work.run);
	scoring_free(work.scoring);
	return status;
}
