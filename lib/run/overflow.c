#include "run/overflow.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/interrupt.h"
#include "base/places.h"
#include "base/writer.h"
#include "run/files.h"
#include "run/workdir.h"

#define PLACES 4

/* The run's folder in one of the places, for the caller to free. */
static char *folder_in(int place, const char *run_id)
{
	const char *scratch = env_value("TMPDIR");
	const char *shared[PLACES] = { NULL, scratch ? scratch : "/tmp", "/var/tmp", "/dev/shm" };
	char *parent = place ? xstrdup(shared[place]) : place_cache_root();
	char *folder = xformat("%s/assay-replies-%s", parent, run_id);

	free(parent);
	return folder;
}

/* Anyone can make a folder in a shared place, so only the user's own is trusted. */
static bool is_private(const char *folder)
{
	struct stat info;

	return lstat(folder, &info) == 0 && S_ISDIR(info.st_mode) && info.st_uid == geteuid() &&
	       !(info.st_mode & (S_IRWXG | S_IRWXO));
}

static bool store_in(const char *folder, const char *name, struct span bytes)
{
	char *path = path_join(folder, name);
	bool is_stored = writer_save(path, bytes, false, ERROR_IGNORED) == 0;

	free(path);
	return is_stored;
}

static bool store_elsewhere(const char *run_id, const char *name, struct span bytes)
{
	bool is_stored = false;

	for (int place = 0; !is_stored && place < PLACES; place++) {
		char *folder = folder_in(place, run_id);
		bool is_new = mkdir(folder, S_IRWXU) == 0;

		is_stored = is_private(folder) && store_in(folder, name, bytes);
		if (is_new && is_stored)
			warning("replies that do not fit are kept in '%s' until the run is resumed",
				folder);
		else if (is_new)
			rmdir(folder);
		free(folder);
	}
	return is_stored;
}

bool overflow_store(const struct run *run, const char *name, struct span bytes,
		    const struct error *why)
{
	bool may_wait = why->system_code == ENOSPC || why->system_code == EDQUOT, is_stored = false;
	const char *directory = run->directory;

	run_file_remove(directory, RUN_RESERVE_FILE, ERROR_IGNORED);
	for (int round = 0;; round++) {
		is_stored = store_in(directory, name, bytes) ||
			    (run_exists(directory) && store_elsewhere(run_id(run), name, bytes));
		if (is_stored || !may_wait || interrupt_count())
			break;
		if (!round)
			warning("there is no room anywhere for a reply that is paid for; waiting "
				"until space is freed in '%s' (Ctrl-C gives the reply up)",
				directory);
		sleep(1);
	}
	return is_stored;
}

struct recovery {
	const char *from;
	struct run *run;
	unsigned locks;
};

static off_t size_of(const char *path)
{
	struct stat info;

	return stat(path, &info) == 0 ? info.st_size : 0;
}

/* An item's judgements, and an agent's work so far, are stored again as they grow. So of two copies
 * the longer is the later. */
static int recover_file(void *context, const char *name, struct error *err)
{
	const struct recovery *recovery = context;
	unsigned lock = item_file_index(name, JUDGEMENT_PREFIX) >= 0 ? RUN_SCORING : RUN_PREDICTING;

	if (!is_item_file(name) || !(recovery->locks & lock))
		return 0;

	char *from = path_join(recovery->from, name),
	     *to = path_join(recovery->run->directory, name);
	int result = 0;

	if (run_invalidate(recovery->run, err) < 0 ||
	    (size_of(from) > size_of(to) && writer_copy(from, to, err) < 0) ||
	    file_remove(from, err) < 0)
		result = error_prefix(err, "the replies kept in '%s' cannot be moved back",
				      recovery->from);
	free(to);
	free(from);
	return result;
}

int overflow_recover(struct run *run, unsigned locks, struct error *err)
{
	int result = 0;

	for (int place = 0; result == 0 && place < PLACES; place++) {
		char *folder = folder_in(place, run_id(run));

		if (is_private(folder)) {
			result = directory_each(folder, recover_file,
						&(struct recovery){ folder, run, locks }, err);
			rmdir(folder);
		}
		free(folder);
	}
	return result;
}
