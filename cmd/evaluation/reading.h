#ifndef EVALUATION_READING_H
#define EVALUATION_READING_H
#include "cli/options.h"
#include "store/repo.h"

/* The state of a command that reads stored runs. It starts zeroed. */
struct reading {
	const char *repo_path, *status;
	int64_t limit;
	bool json;
	struct repo *repo;
	jv run;
	struct buf text; /* for stdout */
};

/* What --status takes for items. Ends with NULL. */
extern const char *const reading_item_statuses[];

/* Parses --repo, --json and the options of `own`, which may be NULL and has `reading` as its
 * target. Returns the number of arguments. */
int reading_parse(struct reading *reading, int argc, char **argv, const struct cli_command *command,
		  const struct cli_option *own);
/* Fails unless `status` is NULL or one of those known. */
int reading_check_status(const char *status, const char *const *known, struct error *err);
/* Whether --status lets a run or an item through. */
bool reading_wants(const struct reading *reading, jv value);
/* Opens the repository, if there is one, and finds the run. */
int reading_find(struct reading *reading, const char *text, struct error *err);
/* Prints the text gathered, unless `result` is a failure, releases everything and returns the
 * exit status. */
int reading_finish(struct reading *reading, int result, struct error *err);
#endif
