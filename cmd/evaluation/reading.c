#include "evaluation/reading.h"

#include <string.h>

#include "cli/groups.h"
#include "eval/history.h"
#include "score/scorer.h"
#include "view/facts.h"

const char *const reading_item_statuses[] = { "passed",	   "failed",	  "unscored",
					      "timed_out", "infra_error", "cancelled",
					      "error",	   "missing",	  NULL };

int reading_parse(struct reading *reading, int argc, char **argv, const struct cli_command *command,
		  const struct cli_option *own)
{
	static const struct cli_option none[] = { CLI_END };
	const struct cli_group groups[] = {
		{ own ? own : none, reading },
		{ cli_repo_option, (void *)&reading->repo_path },
		{ cli_json_option, &reading->json },
		{ .options = NULL },
	};

	return cli_parse(argc, argv, command, groups);
}

int reading_check_status(const char *status, const char *const *known, struct error *err)
{
	struct buf all = BUF_INIT;

	if (!status || text_among(status, known))
		return 0;
	for (; *known; known++)
		buf_format(&all, "%s%s", all.len ? ", " : "", *known);
	error_format(err, "unknown status '%s'", status);
	error_format_hint(err, "use one of: %s", buf_text(&all));
	buf_release(&all);
	return -1;
}

bool reading_wants(const struct reading *reading, jv value)
{
	if (!reading->status)
		return true;
	if (strcmp(reading->status, "error") == 0)
		return status_is_error(json_get_text(value, "status", ""));
	return fact_has_status(value, reading->status);
}

int reading_find(struct reading *reading, const char *text, struct error *err)
{
	if (repo_open_if_any(&reading->repo, reading->repo_path, err) < 0)
		return -1;
	return history_find(&reading->run, reading->repo, text, err);
}

int reading_finish(struct reading *reading, int result, struct error *err)
{
	if (result == 0)
		result = cli_print(&reading->text, err);
	buf_release(&reading->text);
	jv_free(reading->run);
	repo_free(reading->repo);
	return result < 0 ? cli_refuse(err) : EXIT_DONE;
}
