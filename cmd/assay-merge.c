#include "cli/groups.h"
#include "job/merge.h"
#include "view/facts.h"
#include "view/summary.h"

static struct options {
	const char *output;
	bool fresh, json;
} options;

static const struct cli_option own_options[] = {
	{ CLI_OPTION("output", CLI_TEXT, struct options, output, "DIR",
		     "the whole run's directory"),
	  .letter = 'o' },
	{ CLI_OPTION("fresh", CLI_FLAG, struct options, fresh, NULL,
		     "move another run that is there to earlier/") },
	CLI_END,
};

static int show(jv run, struct error *err)
{
	jv metrics = json_get(run, "metrics");
	bool complete = fact_has_status(run, "completed");
	struct buf text = BUF_INIT;

	if (!options.json && (!cli_quiet || !complete))
		summary_of_run(&text, run, NULL);
	if ((options.json ? cli_print_json(run, err) : cli_print(&text, err)) < 0)
		return cli_refuse(err);
	if (complete)
		return EXIT_DONE;
	error_format(err, "the merged run is incomplete: %lld in error, %lld missing",
		     (long long)json_get_count(metrics, "errors"),
		     (long long)json_get_count(metrics, "missing"));
	error_format_hint(err, "run the shards again, which asks only for those, and merge again");
	cli_report(err);
	return EXIT_INCOMPLETE;
}

int main(int argc, char **argv)
{
	static const struct cli_command command = {
		"merge", "DIR... --output DIR [options]",
		"Make one scored run of all its shards. 'assay record' then commits it.", 0, -1
	};
	const struct cli_group groups[] = {
		{ own_options, &options },
		{ cli_json_option, &options.json },
		{ .options = NULL },
	};
	int count = cli_parse(argc, argv, &command, groups);
	struct error err;

	if (!options.output) {
		error_format(&err, "--output is missing");
		error_format_hint(&err, "usage: assay merge DIR... --output DIR");
		return cli_refuse(&err);
	}

	jv directories = json_from_texts((const char *const *)argv), run = jv_invalid();
	int result = count ? merge_shards(&run, directories, options.output, options.fresh, &err)
			   : merge_split(&run, options.output, &err);
	int status = result < 0 ? cli_refuse(&err) : show(run, &err);

	jv_free(run);
	jv_free(directories);
	return status;
}
