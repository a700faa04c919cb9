#include "cli/verb.h"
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

static int record(struct verb *verb, char **args, struct error *err)
{
	struct run *run = NULL;
	jv commit = jv_invalid();
	bool failed = catch_up(verb->options.repo, args[0], err) < 0 ||
		      open_run(&run, args[0], err) < 0 ||
		      repo_open(&verb->repo, verb->options.repo, err) < 0 ||
		      cluster_reclaim(run, err) < 0 ||
		      run_record(&commit, verb->repo, run, err) < 0 ||
		      run_mark_unrecorded(run, false, err) < 0;

	if (!failed)
		buf_format(&verb->text, "%s\n", json_text(commit));
	jv_free(commit);
	run_free(run);
	return failed ? -1 : 0;
}

int main(int argc, char **argv)
{
	static const struct cli_command command = {
		"record", "DIR [options]", "Commit a run directory, and print the commit's id.", 1,
		1
	};

	return verb_run(argc, argv, &command, VERB_REPO, NULL, record);
}
