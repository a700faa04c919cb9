/*
 * instant PORT_FILE MILLISECONDS [TEXT]: a loopback server that gives every request the same Chat
 * Completions reply after that long. It does next to no work, so that a benchmark measures the
 * client. TEXT is the reply's content, and goes into the JSON unescaped.
 *
 * GET /calls tells how many requests there have been. After GET /hold, the next request gets no
 * reply until GET /release.
 *
 * It also answers vLLM's /tokenize, with a token for each word, and echoes lists of tokens at
 * /v1/completions. Those replies are never delayed, and /calls counts the prompts that are echoed.
 */
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/buf.h"
#include "base/loop.h"
#include "base/util.h"

#define CONNECTIONS 4096
#define REPLY                                                                                      \
	"{\"id\":\"c\",\"object\":\"chat.completion\",\"created\":1,\"model\":\"m\",\"choices\":[" \
	"{\"index\":0,\"message\":{\"role\":\"assistant\",\"content\":\"%.256s\"},"                \
	"\"finish_reason\":\"stop\"}],\"usage\":{\"prompt_tokens\":60,\"completion_tokens\":6,"    \
	"\"total_tokens\":66}}"

static struct loop *loop;
static struct buf received[CONNECTIONS];
static char reply[768];
static double delay;
static long calls;
static bool hold_next;
static int held = -1;
/* With one delay for all, replies fall due in the order of their requests. */
static struct {
	int fd;
	double due;
} waiting[CONNECTIONS];
static size_t first, last;

static void respond(int fd, const char *body)
{
	static struct buf text;

	buf_truncate(&text, 0);
	buf_format(&text,
		   "HTTP/1.1 200 OK\r\nContent-Type: application/json\r\n"
		   "Content-Length: %zu\r\n\r\n%s",
		   strlen(body), body);
	send(fd, text.data, text.len, MSG_NOSIGNAL);
}

/* The start of the value of `prompt`; an empty text if there is none. */
static const char *prompt_in(const char *body)
{
	const char *key = strstr(body, "\"prompt\":");

	return key ? key + strlen("\"prompt\":") + strspn(key + strlen("\"prompt\":"), " ") : "";
}

static void tokenize(struct buf *out, const char *at)
{
	buf_add_text(out, "{\"max_model_len\":4096,\"tokens\":[");
	for (int count = 0; at[0] && at[1] && (count ? at[0] : at[1]) != '"'; count++) {
		unsigned id = 0;

		for (at++; *at && *at != ' ' && *at != '"'; at++)
			id = id * 31 + (unsigned char)*at;
		buf_format(out, "%s%u", count ? "," : "", id % 50000);
	}
	buf_add_text(out, "]}");
}

static void add_list(struct buf *out, const char *start, const char *each, int count)
{
	buf_add_text(out, start);
	while (count--)
		buf_add_text(out, each);
	buf_add_char(out, ']');
}

static void echo(struct buf *out, const char *at)
{
	int prompts = 0, total = 0;

	buf_add_text(out, "{\"model\":\"m\",\"choices\":[");
	for (; *at == '[' || *at == ','; prompts++) {
		int tokens = 1;

		for (at++; *at && *at != ']'; at++)
			tokens += *at == ',';
		buf_format(out, "%s{\"index\":%d,\"text\":\"\",", prompts ? "," : "", prompts);
		add_list(out, "\"logprobs\":{\"tokens\":[\"a\"", ",\" word\"", tokens);
		add_list(out, ",\"token_logprobs\":[null", ",-2.706979990005493", tokens);
		add_list(out, ",\"top_logprobs\":[null", ",{\" word\":-2.706979990005493}", tokens);
		buf_add_text(out, "}}");
		total += tokens;
		/* Another prompt follows only in a list of lists. */
		at += *at && at[1] == ',' && at[2 + (at[2] == ' ')] == '[';
	}
	buf_format(out, "],\"usage\":{\"prompt_tokens\":%d,\"completion_tokens\":%d}}", total,
		   prompts);
	calls += prompts;
}

static void respond_with(int fd, void (*make)(struct buf *out, const char *prompt),
			 const char *body)
{
	static struct buf made;

	buf_truncate(&made, 0);
	make(&made, prompt_in(body));
	respond(fd, made.data);
}

static void take_request(int fd, struct buf *in)
{
	const char *end = strstr(in->data, "\r\n\r\n");
	const char *length = strcasestr(in->data, "\r\ncontent-length:");
	size_t body = length ? strtoul(strchr(length, ':') + 1, NULL, 10) : 0;
	char count[32];

	if (!end || in->len < (size_t)(end + 4 - in->data) + body)
		return;
	if (strncmp(in->data, "GET /calls", strlen("GET /calls")) == 0) {
		snprintf(count, sizeof(count), "%ld", calls);
		respond(fd, count);
	} else if (strncmp(in->data, "GET /hold", strlen("GET /hold")) == 0) {
		hold_next = true;
		respond(fd, "");
	} else if (strncmp(in->data, "GET /release", strlen("GET /release")) == 0) {
		respond(held, reply);
		held = -1;
		respond(fd, "");
	} else if (strncmp(in->data, "GET ", strlen("GET ")) == 0) {
		respond(fd, "{}");
	} else if (strncmp(in->data, "POST /tokenize", strlen("POST /tokenize")) == 0) {
		respond_with(fd, tokenize, end);
	} else if (strncmp(in->data, "POST /v1/completions", strlen("POST /v1/completions")) == 0) {
		respond_with(fd, echo, end);
	} else if (hold_next) {
		calls++;
		hold_next = false;
		held = fd;
	} else {
		calls++;
		waiting[last % CONNECTIONS].fd = fd;
		waiting[last++ % CONNECTIONS].due = clock_seconds() + delay;
	}
	buf_truncate(in, 0);
}

static void on_readable(void *context, int fd, unsigned events)
{
	struct buf *in = context;
	ssize_t got = read(fd, buf_reserve(in, 16384), 16384);

	(void)events;
	if (got > 0) {
		buf_truncate(in, in->len + (size_t)got);
		take_request(fd, in);
		return;
	}
	loop_watch(loop, fd, 0, NULL, NULL);
	buf_release(in);
	close(fd);
}

static void on_connection(void *context, int listener, unsigned events)
{
	int fd, yes = 1;

	(void)context, (void)events;
	while ((fd = accept(listener, NULL, NULL)) >= 0 && fd < CONNECTIONS) {
		setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &yes, sizeof(yes));
		loop_watch(loop, fd, LOOP_READ, on_readable, &received[fd]);
	}
}

int main(int argc, char **argv)
{
	struct sockaddr_in address = { .sin_family = AF_INET,
				       .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	socklen_t size = sizeof(address);
	struct error err;
	int listener = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
	FILE *file = argc == 3 || argc == 4 ? fopen(argv[1], "w") : NULL;

	if (!file || bind(listener, (struct sockaddr *)&address, size) < 0 ||
	    listen(listener, CONNECTIONS) < 0 ||
	    getsockname(listener, (struct sockaddr *)&address, &size) < 0 ||
	    loop_allow(CONNECTIONS, &err) < 0 || loop_new(&loop, &err) < 0) {
		perror("instant PORT_FILE MILLISECONDS [TEXT]");
		exit(2);
	}
	snprintf(reply, sizeof(reply), REPLY, argc == 4 ? argv[3] : "The answer is 42.");
	delay = strtod(argv[2], NULL) / 1000;
	fprintf(file, "%d", ntohs(address.sin_port));
	fclose(file);
	loop_watch(loop, listener, LOOP_READ, on_connection, NULL);
	for (;;) {
		for (; first < last && waiting[first % CONNECTIONS].due <= clock_seconds(); first++)
			respond(waiting[first % CONNECTIONS].fd, reply);
		loop_turn(loop, first < last ? 0.001 : 10);
	}
}
