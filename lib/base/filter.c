#include "base/filter.h"

#include <fcntl.h>
#include <jq.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/lines.h"
#include "base/writer.h"

#define COMPILE_SECONDS 10
#define MEMORY_BYTES ((rlim_t)2 << 30)
/* Unanswered input must fit the socket, or each side could wait for the other to read. */
#define FEED_BYTES 32768
#define CHANNEL 3

/* Each line from the child starts with one of these. */
#define RESULT '='
#define FAILURE '!'
#define DONE '.'

struct filter {
	pid_t pid;
	double seconds;
	bool dead;
	struct lines replies;
	struct buf unsent;
	size_t fed_bytes; /* since the child was last idle */
	int64_t unanswered;
};

static void child_say(struct writer *out, char kind, owned_jv value)
{
	struct error err = ERROR_INIT;

	if (writer_add(out, (struct span){ &kind, 1 }, &err) < 0 ||
	    writer_record(out, value, &err) < 0 || (kind != RESULT && writer_flush(out, &err) < 0))
		_exit(1);
	jv_free(value);
}

static void child_start_clock(double seconds)
{
	int64_t micro = (int64_t)(seconds * 1e6);

	setitimer(ITIMER_PROF,
		  &(struct itimerval){ .it_value = { micro / 1000000, micro % 1000000 } }, NULL);
}

static void child_keep_first(void *first, owned_jv message)
{
	if (json_given(*(jv *)first))
		jv_free(message);
	else
		*(jv *)first = message;
}

static void child_confine(int channel)
{
	int null = open("/dev/null", O_RDWR);

	for (int fd = 0; fd < CHANNEL; fd++)
		dup2(null, fd);
	dup2(channel, CHANNEL);
	closefrom(CHANNEL + 1);
	clearenv();
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 });
#if !defined __SANITIZE_ADDRESS__ && !defined __SANITIZE_THREAD__ /* which reserve terabytes */
	setrlimit(RLIMIT_AS, &(struct rlimit){ MEMORY_BYTES, MEMORY_BYTES });
#endif
}

/* The program after a prelude. `. |` makes `import` and `include` syntax errors. */
static char *child_source(const char *program)
{
	static const char *const forbidden[] = {
		"env",	      "input",		 "inputs", "input_filename", "input_line_number",
		"modulemeta", "get_search_list", "halt",   "halt_error",
	};
	struct buf source = BUF_INIT;

	for (size_t i = 0; i < ARRAY_SIZE(forbidden); i++)
		buf_format(&source, "def %s: error(\"%s is not available to a filter\"); ",
			   forbidden[i], forbidden[i]);
	buf_format(&source, ". | %s", program);
	return buf_detach(&source);
}

static _Noreturn void child_main(int channel, const char *program, double seconds)
{
	struct lines inputs = { .fd = CHANNEL, .limit = 8 * MAX_RECORD_BYTES };
	struct writer *out = writer_new(CHANNEL, "filter");
	struct error err = ERROR_INIT;
	jv value = jv_null();
	struct span line;

	child_confine(channel);
	child_start_clock(COMPILE_SECONDS);

	jq_state *jq = jq_init();

	jq_set_error_cb(jq, child_keep_first, &value);
	if (!jq_compile(jq, child_source(program))) {
		child_say(out, FAILURE, value);
		_exit(1);
	}
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 0, 0 });
	child_say(out, DONE, jv_null());
	while (lines_next(&line, &inputs, &err) > 0 &&
	       json_parse(&value, line, JSON_FOR_JQ | JSON_ENVELOPE, &err) == 0) {
		child_start_clock(seconds);
		jq_start(jq, value, 0);
		while (jv_is_valid(value = jq_next(jq)))
			child_say(out, RESULT, value);
		if (jv_invalid_has_msg(jv_copy(value)))
			child_say(out, FAILURE, jv_invalid_get_msg(value));
		else
			child_say(out, DONE, jv_null());
	}
	_exit(0);
}

static int report_death(struct filter *filter, struct error *err)
{
	int status = 0;

	if (filter->pid)
		waitpid(filter->pid, &status, 0);
	filter->pid = 0;
	if (WIFSIGNALED(status) && WTERMSIG(status) == SIGPROF)
		return error_set(err, "it ran for more than %g seconds, which is the limit",
				 filter->seconds);
	return error_set(err, "it crashed, or needed more than the limit of %d GiB of memory",
			 (int)(MEMORY_BYTES >> 30));
}

static int report_failure(owned_jv message, struct error *err)
{
	const struct excerpt brief = json_excerpt(message);
	/* A compiler message goes on to quote the program, prelude and all. */
	const char *start = json_is_text(message) ? json_text(message) : brief.text;
	const char *end = strstr(start, " (Unix shell quoting");

	if (!end)
		end = strstr(start, " at <top-level>");
	if (text_starts(start, "jq: error: "))
		start += strlen("jq: error: ");
	error_format(err, "%.*s", end && end > start ? (int)(end - start) : 500, start);
	jv_free(message);
	return -1;
}

static void send_unsent(struct filter *filter)
{
	struct span rest = span_of_buf(&filter->unsent);
	ssize_t sent;

	/* A child that has died shows as the end of its replies. */
	while (rest.len && (sent = send(filter->replies.fd, rest.data, rest.len, MSG_NOSIGNAL)) > 0)
		rest = span_after(rest, (size_t)sent);
	buf_truncate(&filter->unsent, 0);
}

int filter_result(jv *out, struct filter *filter, struct error *err)
{
	struct span line;
	jv value;

	send_unsent(filter);

	int got = lines_next(&line, &filter->replies, err);

	filter->dead = got <= 0 || filter->replies.unterminated;
	if (got < 0 && !err->system_code)
		return -1;
	if (filter->dead)
		return report_death(filter, err);
	if (line.data[0] != RESULT && --filter->unanswered == 0)
		filter->fed_bytes = 0;
	if (line.data[0] == DONE)
		return 0;
	if (json_parse(&value, span_after(line, 1), JSON_REPAIR | JSON_STORED, err) < 0) {
		filter->dead = true;
		return -1;
	}
	if (line.data[0] == FAILURE)
		return report_failure(value, err);
	*out = value;
	return 1;
}

bool filter_feed(struct filter *filter, jv input)
{
	size_t before = filter->unsent.len;

	if (filter->fed_bytes >= FEED_BYTES)
		return false;
	json_print(&filter->unsent, input, JSON_COMPACT);
	buf_add_char(&filter->unsent, '\n');

	size_t size = filter->unsent.len - before;

	if (filter->unanswered && filter->fed_bytes + size > FEED_BYTES) {
		buf_truncate(&filter->unsent, before);
		filter->fed_bytes = FEED_BYTES;
		return false;
	}
	filter->fed_bytes += size;
	filter->unanswered++;
	return true;
}

bool filter_is_dead(const struct filter *filter)
{
	return filter->dead;
}

int filter_start_timed(struct filter **out, const char *program, double seconds, struct error *err)
{
	int ends[2];
	jv none;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return error_system(err, "cannot start jq");

	struct filter *filter = xalloc(sizeof(*filter));
	pid_t pid = fork();

	if (pid == 0)
		child_main(ends[1], program, seconds);
	if (pid < 0)
		error_format_system(err, "cannot start jq");
	close(ends[1]);
	filter->pid = pid > 0 ? pid : 0;
	filter->seconds = seconds;
	filter->replies = (struct lines){ .fd = ends[0], .limit = MAX_RECORD_BYTES };
	filter->unanswered = 1; /* the compiler's verdict */
	if (pid < 0 || filter_result(&none, filter, err) < 0) {
		filter_free(filter);
		return -1;
	}
	*out = filter;
	return 0;
}

void filter_free(struct filter *filter)
{
	if (!filter)
		return;
	if (filter->pid) {
		kill(filter->pid, SIGKILL);
		waitpid(filter->pid, NULL, 0);
	}
	close(filter->replies.fd);
	lines_release(&filter->replies);
	buf_release(&filter->unsent);
	free(filter);
}
