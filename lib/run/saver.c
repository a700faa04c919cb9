#include "run/saver.h"

#include <stdlib.h>
#include <sys/queue.h>

#include "base/worker.h"
#include "base/writer.h"
#include "run/replies.h"

struct entry {
	TAILQ_ENTRY(entry) link;
	struct saved saved;
	struct reply_file file;
};

struct saver {
	const char *directory;
	char *draft;
	size_t pending;
	struct worker worker;

	pthread_mutex_t lock; /* over what follows */
	pthread_cond_t added, tried;
	TAILQ_HEAD(, entry) entries;
	struct entry *untried; /* the first such */
	bool closing;
};

/* It allocates nothing, so the other thread may fork at any time. */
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
		entry->saved.is_stored = reply_file_store(&entry->file, saver->draft, err) == 0;
		pthread_mutex_lock(&saver->lock);
		saver->untried = TAILQ_NEXT(entry, link);
		pthread_cond_signal(&saver->tried);
	}
	pthread_mutex_unlock(&saver->lock);
	return 0;
}

struct saver *saver_new(const char *directory)
{
	struct saver *saver = xalloc(sizeof(*saver));

	saver->directory = directory;
	saver->draft = writer_draft_path(directory);
	TAILQ_INIT(&saver->entries);
	pthread_mutex_init(&saver->lock, NULL);
	pthread_cond_init(&saver->added, NULL);
	pthread_cond_init(&saver->tried, NULL);
	worker_start(&saver->worker, store_all, saver, &(struct error)ERROR_INIT);
	return saver;
}

void saver_add(struct saver *saver, jv item, jv reply)
{
	struct entry *entry = xalloc(sizeof(*entry));

	entry->saved = (struct saved){ .item = item, .reply = reply };
	entry->file = reply_file_of(saver->directory, reply);
	saver->pending++;
	pthread_mutex_lock(&saver->lock);
	TAILQ_INSERT_TAIL(&saver->entries, entry, link);
	/* Without a thread, it comes back at once as not stored. */
	if (!saver->untried && saver->worker.is_running)
		saver->untried = entry;
	pthread_mutex_unlock(&saver->lock);
	pthread_cond_signal(&saver->added);
}

size_t saver_pending(const struct saver *saver)
{
	return saver ? saver->pending : 0;
}

bool saver_take(struct saved *out, struct saver *saver, bool wait)
{
	if (!saver_pending(saver))
		return false;
	pthread_mutex_lock(&saver->lock);

	struct entry *entry = TAILQ_FIRST(&saver->entries);

	while (wait && entry == saver->untried)
		pthread_cond_wait(&saver->tried, &saver->lock);

	bool is_tried = entry != saver->untried;

	if (is_tried)
		TAILQ_REMOVE(&saver->entries, entry, link);
	pthread_mutex_unlock(&saver->lock);
	if (!is_tried)
		return false;
	saver->pending--;
	*out = entry->saved;
	reply_file_release(&entry->file);
	free(entry);
	return true;
}

void saver_free(struct saver *saver)
{
	struct error unused;

	if (!saver)
		return;
	pthread_mutex_lock(&saver->lock);
	saver->closing = true;
	pthread_mutex_unlock(&saver->lock);
	pthread_cond_signal(&saver->added);
	worker_wait(&saver->worker, &unused);
	pthread_cond_destroy(&saver->tried);
	pthread_cond_destroy(&saver->added);
	pthread_mutex_destroy(&saver->lock);
	free(saver->draft);
	free(saver);
}
