#include <sha1.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/digest.h"
#include "base/file.h"
#include "base/interrupt.h"
#include "data/hub_client.h"

#define MOST_ATTEMPTS 4
#define STATUS_SECONDS 0.1

struct download {
	struct hub_client *client;
	const char *name;
	double next_status;
	char *path; /* of the part so far */
	int fd;
	int64_t size, have;
	bool is_resumed; /* a range was asked for, and nothing has come yet */
};

static void show_progress(struct download *self)
{
	if (clock_seconds() < self->next_status)
		return;
	self->next_status = clock_seconds() + STATUS_SECONDS;

	char *line = xformat("downloading %.1f of %.1f MB: %s", (double)self->have / 1e6,
			     (double)self->size / 1e6, self->name);

	status_show(line);
	free(line);
}

static int empty(struct download *self, struct error *err)
{
	self->have = lseek(self->fd, 0, SEEK_SET);
	return ftruncate(self->fd, 0) < 0 ? error_system(err, "cannot write '%s'", self->path) : 0;
}

static int take(void *context, struct span bytes, struct error *err)
{
	struct download *self = context;

	/* A server may send all of the file instead. */
	if (self->is_resumed && self->client->fetch.status != 206 && empty(self, err) < 0)
		return -1;
	self->is_resumed = false;
	self->have += (int64_t)bytes.len;
	if (self->have > self->size) {
		error_format(err, "the download is longer than the Hub lists it");
		return error_hint(err, "try again, and check HF_ENDPOINT and any proxy");
	}
	show_progress(self);
	return file_write_all(self->fd, self->path, bytes, err);
}

static int get_rest(struct download *self, const char *place, struct error *err)
{
	struct fetch *fetch = &self->client->fetch;
	int result = 0;

	fetch->take = take;
	fetch->context = self;
	for (int attempt = 0; attempt < MOST_ATTEMPTS && self->have < self->size; attempt++) {
		self->is_resumed = self->have > 0;
		result = hub_get(self->client, place, self->have, err);
		if (result == 0 || !fetch->was_cut || interrupt_signal())
			break;
	}
	fetch->take = NULL;
	fetch->context = NULL;
	return result;
}

static int add_piece(void *state, struct span piece, struct error *err)
{
	(void)err;
	SHA1Update(state, (const uint8_t *)piece.data, piece.len);
	return 0;
}

/* Small files are listed by their id in git, a SHA-1. Returns whether it is `oid`. */
static int check_blob_id(const struct download *self, const char *oid, struct error *err)
{
	char *header = xformat("blob %lld", (long long)self->size), hex[SHA1_DIGEST_STRING_LENGTH];
	SHA1_CTX state;

	SHA1Init(&state);
	add_piece(&state, (struct span){ header, strlen(header) + 1 }, err);
	free(header);
	if (file_read_chunks(self->fd, self->path, add_piece, &state, err) < 0)
		return -1;
	return strcmp(SHA1End(&state, hex), oid) == 0;
}

/* Returns whether the partial file is complete, with the right checksum. */
static int check(const struct download *self, const char *oid, struct error *err)
{
	struct digest digest;

	lseek(self->fd, 0, SEEK_SET);
	if (!digest_is_valid(oid))
		return check_blob_id(self, oid, err);
	if (digest_of_descriptor(&digest, self->fd, self->path, err) < 0)
		return -1;
	return strcmp(digest.hex, oid) == 0;
}

static int complete(struct download *self, const char *place, const char *oid, struct error *err)
{
	self->have = lseek(self->fd, 0, SEEK_END);

	bool is_fresh = !self->have;
	int got = get_rest(self, place, err) < 0 ? -1 : check(self, oid, err);

	if (got)
		return got < 0 ? -1 : 0;
	if (empty(self, err) < 0)
		return -1;
	if (!is_fresh) /* what an earlier process left may be at fault */
		return complete(self, place, oid, err);
	error_format(err, "the download does not have the checksum that the Hub lists");
	return error_hint(err, "try again, and check HF_ENDPOINT and any proxy");
}

int hub_download(struct hub_client *client, const char *place, jv file, const char *to,
		 const char *name, struct error *err)
{
	struct download self = { .client = client,
				 .name = name,
				 .path = xformat("%s.part", to),
				 .size = json_get_count(file, "size") };
	int result = -1;

	show_progress(&self);
	self.fd = file_lock(self.path, true, err);
	if (self.fd >= 0 && file_exists(to)) /* another process had the lock */
		result = file_remove(self.path, err);
	else if (self.fd >= 0 && complete(&self, place, json_get_text(file, "oid", ""), err) == 0)
		result = fdatasync(self.fd) < 0 ? error_system(err, "cannot write '%s'", self.path)
						: file_rename(self.path, to, err);
	if (self.fd >= 0)
		close(self.fd);
	status_show(NULL);
	free(self.path);
	return result;
}
