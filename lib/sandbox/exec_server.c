#include "sandbox/exec_server.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/digest.h"
#include "sandbox/exec_client.h"
#include "sandbox/wire.h"

struct exec_server {
	struct loop *loop;
	char *address;
	int listener, guest;
	struct wire_files files; /* the guest's words and input */
	bool waiting;		 /* its command has not been taken */
};

static void on_connection(void *context, int fd, unsigned events);

static void await_guest(struct exec_server *exec_server)
{
	if (exec_server->guest >= 0) {
		loop_watch(exec_server->loop, exec_server->guest, 0, NULL, NULL);
		close(exec_server->guest);
	}
	exec_server->guest = -1;
	wire_close(&exec_server->files);
	loop_watch(exec_server->loop, exec_server->listener, LOOP_READ, on_connection, exec_server);
}

static void on_request(void *context, int fd, unsigned events)
{
	struct exec_server *exec_server = context;
	struct wire_request request;
	int got = wire_receive(&request, sizeof(request), &exec_server->files, fd);

	(void)events;
	exec_server->waiting = got > 0 && exec_server->files.count == 2;
	if (exec_server->waiting)
		loop_watch(exec_server->loop, fd, 0, NULL, NULL);
	else if (got >= 0 || errno != EAGAIN)
		await_guest(exec_server);
}

/* Any user of the machine can find the address, so the guest must be this one. */
static void on_connection(void *context, int fd, unsigned events)
{
	struct exec_server *exec_server = context;
	struct ucred peer;
	socklen_t size = sizeof(peer);

	(void)events;
	exec_server->guest = accept4(fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
	if (exec_server->guest < 0 ||
	    getsockopt(exec_server->guest, SOL_SOCKET, SO_PEERCRED, &peer, &size) < 0 ||
	    peer.uid != geteuid()) {
		await_guest(exec_server);
		return;
	}
	loop_watch(exec_server->loop, fd, 0, NULL, NULL);
	loop_watch(exec_server->loop, exec_server->guest, LOOP_READ, on_request, exec_server);
}

int exec_server_new(struct exec_server **out, struct loop *loop, struct error *err)
{
	struct exec_server *exec_server = xalloc(sizeof(*exec_server));
	struct sockaddr_un name;
	jv id = random_uuid();

	*exec_server = (struct exec_server){ .loop = loop,
					     .address = xformat("assay-%s", json_text(id)),
					     .guest = -1 };
	jv_free(id);

	socklen_t size = exec_client_address(&name, exec_server->address);

	exec_server->listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	if (exec_server->listener < 0 ||
	    bind(exec_server->listener, (struct sockaddr *)&name, size) < 0 ||
	    listen(exec_server->listener, SOMAXCONN) < 0) {
		error_format_system(err, "cannot listen for the agent's commands");
		exec_server_free(exec_server);
		return -1;
	}
	await_guest(exec_server);
	*out = exec_server;
	return 0;
}

const char *exec_server_address(const struct exec_server *exec_server)
{
	return exec_server->address;
}

bool exec_server_take(jv *arguments, int *input, struct exec_server *exec_server)
{
	struct buf words = BUF_INIT;

	if (!exec_server->waiting)
		return false;
	exec_server->waiting = false;
	if (wire_read_file(&words, exec_server->files.fds[0]) < 0 || !words.len) {
		buf_release(&words);
		await_guest(exec_server);
		return false;
	}
	*arguments = jv_array();
	*input = exec_server->files.fds[1];
	for (size_t at = 0; at < words.len; at += strlen(words.data + at) + 1)
		json_append(arguments, json_from_text(words.data + at));
	buf_release(&words);
	return true;
}

void exec_server_answer(struct exec_server *exec_server, int exit_code, struct span output,
			struct span errors)
{
	/* A guest that has gone needs no answer. */
	wire_answer(exec_server->guest, (struct wire_reply){ .exit_code = (uint32_t)exit_code },
		    output, errors);
	await_guest(exec_server);
}

void exec_server_free(struct exec_server *exec_server)
{
	if (!exec_server)
		return;
	if (exec_server->listener >= 0) {
		await_guest(exec_server);
		loop_watch(exec_server->loop, exec_server->listener, 0, NULL, NULL);
		close(exec_server->listener);
	}
	free(exec_server->address);
	free(exec_server);
}
