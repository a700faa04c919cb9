#include "cli/verb.h"
#include "job/merge.h"
#include "view/facts.h"
#include "view/summary.h"

static struct {
	const char *output;
	bool fresh;
} options;

static const struct cli_option own_options[] = {
	{ CLI_SETS("output", CLI_TEXT, options.output, "DIR", "the whole run's directory"),
	  .letter = 'o' },
	{ CLI_SETS("fresh", CLI_FLAG, options.fresh, NULL,
		   "move another run that is there to earlier/") },
	CLI_END,
};

static int merge(struct verb *verb, char **args, struct error *err)
{
	if (!options.output) {
		error_format(err, "--output is missing");
		return error_hint(err, "usage: assay merge DIR... --output DIR");
	}

	jv directories = json_from_texts((const char *const *)args);
	int result =
		*args ? merge_shards(&verb->run, directories, options.output, options.fresh, err)
		      : merge_split(&verb->run, options.output, err);
	bool complete = fact_has_status(verb->run, "completed");
	jv metrics = json_get(verb->run, "metrics");

	jv_free(directories);
	if (result < 0)
		return -1;
	verb->value = jv_copy(verb->run);
	if (!cli_quiet || !complete)
		summary_of_run(&verb->text, verb->run, NULL);
	if (complete)
		return 0;
	if (verb_print(verb, err) < 0)
		return -1;
	error_format(err, "the merged run is incomplete: %lld in error, %lld missing",
		     fact_count(metrics, "errors"), fact_count(metrics, "missing"));
	error_format_hint(err, "run the shards again, which asks only for those, and merge again");
	cli_report(err);
	verb->status = EXIT_INCOMPLETE;
	return 0;
}

int main(int argc, char **argv)
{
	static const struct cli_command command = {
		"merge", "DIR... --output DIR [options]",
		"Make one scored run of all its shards. 'assay record' then commits it.", 0, -1
	};

	return verb_run(argc, argv, &command, VERB_JSON, own_options, merge);
}
