#include "run/catch_up.h"

#include <stdlib.h>

#include "base/file.h"
#include "run/commit.h"
#include "run/copy.h"
#include "run/files.h"
#include "run/history.h"
#include "run/parts.h"
#include "run/replies.h"
#include "run/shard.h"
#include "run/workdir.h"

struct catching_up {
	struct repo *repo;
	struct run *own, *standing; /* the directory's run, and the commit of it that stands */
	struct run *working; /* the directory with its locks, once something has to be written */
	jv own_summary, standing_summary;
	jv place; /* the run's entry in runs_list */
	int64_t conflicts;
};

/* Counts the item if the directory has another reply to it than the standing commit. */
static int count_conflict(void *context, jv theirs, struct error *err)
{
	struct catching_up *self = context;
	jv ours;
	int result = run_get(&ours, self->own, FILE_REPLY, json_get_count(theirs, "index"), err);

	self->conflicts +=
		jv_is_valid(ours) && !json_has(theirs, "error") && !json_equal(ours, theirs);
	jv_free(ours);
	return result;
}

static int open_working(struct catching_up *self, struct error *err)
{
	return self->working ? 0
			     : run_open(&self->working, self->own->directory, RUN_BOTH_LOCKS, err);
}

/* Stores what another attempt at the run paid for and the directory lacks. */
static int take_from(struct catching_up *self, const struct run *source, struct error *err)
{
	return open_working(self, err) < 0
		       ? -1
		       : run_copy_replies(self->working, source,
					  &(struct copy){ .mode = COPY_PAID }, err);
}

static int retries_of(const struct run *run)
{
	return json_length(json_get(run->meta, "retried_failed"));
}

/* Puts the commit in the directory, and then takes back the replies that only the directory had.
 * Those that a teammate's `retry --failed` has dropped since are not taken back. */
static int start_from_commit(struct catching_up *self, struct error *err)
{
	char *earlier = xformat("%s/earlier/%s", self->own->directory, run_id(self->own));
	char *older = xformat("%s.%s", earlier, self->standing->commit);
	struct run *moved = NULL;
	bool failed = open_working(self, err) < 0 ||
		      (file_exists(earlier) && (directory_remove(older, err) < 0 ||
						file_rename(earlier, older, err) < 0)) ||
		      run_replace(self->working, self->standing, err) < 0 ||
		      run_read_directory(&moved, earlier, err) < 0 ||
		      (moved && retries_of(moved) == retries_of(self->standing) &&
		       take_from(self, moved, err) < 0);

	run_free(moved);
	free(older);
	free(earlier);
	return failed ? -1 : 0;
}

/* Whether the directory was recorded as the standing commit, or has taken that in since. */
static bool descends_from_standing(const struct catching_up *self)
{
	jv base = jv_invalid();

	run_file_read(&base, self->own->directory, RUN_BASE_FILE, ERROR_IGNORED);

	bool descends = json_equal(json_get(base, "commit"), json_get(self->place, "commit"));

	jv_free(base);
	return descends;
}

static int join_standing(struct catching_up *self, struct error *err)
{
	int64_t more_items = json_get_count(self->own->meta, "total") -
			     json_get_count(self->standing->meta, "total");
	bool descends = descends_from_standing(self);

	if (retries_of(self->own) > retries_of(self->standing) || (descends && more_items))
		return 0;
	if (history_is_overtaken(self->repo, self->own_summary, self->standing_summary,
				 self->place))
		return start_from_commit(self, err);
	if (descends)
		return 0;
	if (run_each(self->standing, RUN_REPLIES, count_conflict, self, err) < 0)
		return -1;
	if (more_items > 0 || !self->conflicts)
		return take_from(self, self->standing, err);
	warning("the commit %.12s has other replies to %lld of the items in '%s', and stands; the "
		"directory's go to earlier/",
		self->standing->commit, (long long)self->conflicts, self->own->directory);
	return start_from_commit(self, err);
}

static int join_rivals(struct catching_up *self, struct error *err)
{
	bool failed = false;
	jv rival;

	json_each(json_get(self->place, "rivals"), i, rival) {
		struct run *source = NULL;

		failed = failed ||
			 run_read_commit(&source, self->repo, json_get_text(rival, "commit", ""),
					 err) < 0 ||
			 take_from(self, source, err) < 0;
		run_free(source);
	}
	return failed ? -1 : 0;
}

/* Returns 1 if the directory holds a whole run that has been recorded, and that nobody works on. */
static int read_sides(struct catching_up *self, const char *directory, struct error *err)
{
	if (run_read_directory(&self->own, directory, err) < 0)
		return -1;
	if (!self->own || run_is_shard(self->own->meta) || self->own->is_exported)
		return 0;
	if (run_find_recorded(&self->place, self->repo, self->own, err) < 0)
		return -1;
	if (!jv_is_valid(self->place))
		return 0;
	if (run_read_commit(&self->standing, self->repo, json_get_text(self->place, "commit", ""),
			    err) < 0 ||
	    history_summarize(&self->standing_summary, self->standing, err) < 0 ||
	    history_summarize(&self->own_summary, self->own, err) < 0)
		return -1;
	return !json_has_text(self->own_summary, "status", "running");
}

int catch_up(const char *repo_path, const char *directory, struct error *err)
{
	struct catching_up self = { .repo = NULL };
	int got = run_exists(directory) ? repo_open_if_any(&self.repo, repo_path, err) : 0;

	if (self.repo && (got = read_sides(&self, directory, err)) > 0)
		got = join_standing(&self, err) < 0 ? -1 : join_rivals(&self, err);
	if (got == 0 && self.working)
		run_note_base(self.working, json_get(self.place, "commit"));
	run_free(self.working);
	run_free(self.standing);
	run_free(self.own);
	jv_free(self.place);
	jv_free(self.standing_summary);
	jv_free(self.own_summary);
	repo_free(self.repo);
	return got;
}
