#include "run/saver.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/queue.h>
#include <unistd.h>

#include "base/file.h"
#include "base/worker.h"
#include "base/writer.h"
#include "run/begin.h"
#include "run/files.h"
#include "run/replies.h"

#define RESERVE_BYTES (512 << 10)

struct entry {
	TAILQ_ENTRY(entry) link;
	jv item, reply;
	bool is_stored;
	struct pending_file file;
};

struct saver {
	struct run *run;
	char *draft;
	size_t pending;
	struct worker worker;

	pthread_mutex_t lock; /* over what follows */
	pthread_cond_t added, tried;
	TAILQ_HEAD(, entry) entries;
	struct entry *untried; /* the first such */
	bool closing;
};

static int store_all(void *context, struct error *err)
{
	struct saver *saver = context;

	pthread_mutex_lock(&saver->lock);
	while (!saver->closing) {
		struct entry *entry = saver->untried;

		if (!entry) {
			pthread_cond_wait(&saver->added, &saver->lock);
			continue;
		}
		pthread_mutex_unlock(&saver->lock);
		entry->is_stored = pending_file_store(&entry->file, saver->draft, err) == 0;
		pthread_mutex_lock(&saver->lock);
		saver->untried = TAILQ_NEXT(entry, link);
		pthread_cond_signal(&saver->tried);
	}
	pthread_mutex_unlock(&saver->lock);
	return 0;
}

static int reserve_space(const char *directory, struct error *err)
{
	char *path = path_join(directory, RUN_RESERVE_FILE);
	int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666), result = 0;

	if (fd < 0 || (errno = posix_fallocate(fd, 0, RESERVE_BYTES)) != 0) {
		result = error_system(err, "cannot store replies in '%s'", directory);
		unlink(path);
	}
	if (fd >= 0)
		close(fd);
	free(path);
	return result;
}

int saver_new(struct saver **out, struct run *run, struct error *err)
{
	if (run_note_attempt(run, err) < 0 || reserve_space(run->directory, err) < 0)
		return -1;

	struct saver *saver = xalloc(sizeof(*saver));

	saver->run = run;
	saver->draft = writer_draft_path(run->directory);
	TAILQ_INIT(&saver->entries);
	pthread_mutex_init(&saver->lock, NULL);
	pthread_cond_init(&saver->added, NULL);
	pthread_cond_init(&saver->tried, NULL);
	if (run_invalidate(run, err) < 0 ||
	    worker_start(&saver->worker, store_all, saver, err) < 0) {
		saver_free(saver);
		return -1;
	}
	*out = saver;
	return 0;
}

void saver_add(struct saver *saver, owned_jv item, owned_jv reply)
{
	struct entry *entry = xalloc(sizeof(*entry));

	entry->item = item;
	entry->reply = reply;
	entry->file = pending_file_of(saver->run, RUN_REPLIES, reply);
	saver->pending++;
	pthread_mutex_lock(&saver->lock);
	TAILQ_INSERT_TAIL(&saver->entries, entry, link);
	if (!saver->untried)
		saver->untried = entry;
	pthread_mutex_unlock(&saver->lock);
	pthread_cond_signal(&saver->added);
}

size_t saver_pending(const struct saver *saver)
{
	return saver ? saver->pending : 0;
}

int saver_take(jv *item, jv *reply, struct saver *saver, bool wait, struct error *err)
{
	if (!saver_pending(saver))
		return 0;
	pthread_mutex_lock(&saver->lock);

	struct entry *entry = TAILQ_FIRST(&saver->entries);

	while (wait && entry == saver->untried)
		pthread_cond_wait(&saver->tried, &saver->lock);

	bool is_tried = entry != saver->untried;

	if (is_tried)
		TAILQ_REMOVE(&saver->entries, entry, link);
	pthread_mutex_unlock(&saver->lock);
	if (!is_tried)
		return 0;
	saver->pending--;
	*item = entry->item;
	*reply = entry->reply;

	bool is_stored =
		entry->is_stored || run_put_paid(saver->run, RUN_REPLIES, *reply, err) == 0;

	pending_file_release(&entry->file);
	free(entry);
	return is_stored ? 1 : -1;
}

void saver_free(struct saver *saver)
{
	if (!saver)
		return;
	pthread_mutex_lock(&saver->lock);
	saver->closing = true;
	pthread_mutex_unlock(&saver->lock);
	pthread_cond_signal(&saver->added);
	worker_wait(&saver->worker, ERROR_IGNORED);
	pthread_cond_destroy(&saver->tried);
	pthread_cond_destroy(&saver->added);
	pthread_mutex_destroy(&saver->lock);
	run_file_remove(saver->run->directory, RUN_RESERVE_FILE, ERROR_IGNORED);
	free(saver->draft);
	free(saver);
}
