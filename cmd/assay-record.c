#include "cli/groups.h"
#include "job/cluster.h"
#include "job/finish.h"
#include "run/catch_up.h"
#include "run/workdir.h"
#include "spec/folder.h"

static int open_run(struct run **out, const char *directory, struct error *err)
{
	if (run_exists(directory))
		return run_open(out, directory, RUN_BOTH_LOCKS, err);
	error_format(err, "there is no run in '%s': it has no " RUN_META_FILE, directory);
	return error_hint(err, "name the directory that was given to 'assay predict --output'");
}

int main(int argc, char **argv)
{
	static const struct cli_command command = {
		"record", "DIR [options]", "Commit a run directory, and print the commit's id.", 1,
		1
	};
	const char *repo_path = NULL;
	const struct cli_group groups[] = { { cli_repo_option, (void *)&repo_path },
					    { .options = NULL } };
	struct repo *repo = NULL;
	struct run *run = NULL;
	struct buf text = BUF_INIT;
	struct error err;
	jv commit = jv_invalid();
	int status = EXIT_REFUSED;

	cli_parse(argc, argv, &command, groups);
	if (catch_up(repo_path, argv[0], &err) == 0 && open_run(&run, argv[0], &err) == 0 &&
	    repo_open(&repo, repo_path, &err) == 0 && cluster_reclaim(run, &err) == 0 &&
	    run_record(&commit, repo, run, &err) == 0 &&
	    run_mark_unrecorded(run, false, &err) == 0) {
		buf_format(&text, "%s\n", json_text(commit));
		status = cli_print(&text, &err) < 0 ? EXIT_REFUSED : EXIT_DONE;
	}
	if (status != EXIT_DONE)
		cli_report(&err);
	jv_free(commit);
	repo_free(repo);
	run_free(run);
	return status;
}
