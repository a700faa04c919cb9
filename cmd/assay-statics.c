#include <string.h>

#include "cli/gate.h"
#include "cli/groups.h"
#include "cli/job.h"
#include "cli/verb.h"
#include "compat/fingerprint.h"
#include "compat/statics.h"
#include "view/facts.h"

#define MAX_OPTIONS 32

static struct {
	struct statics statics;
	const char *model;
	bool throws, upload;
} options;

static const struct cli_option own_options[] = {
	{ CLI_SETS("throw", CLI_FLAG, options.throws, NULL,
		   "call the model; without this, only preview") },
	{ CLI_SETS("force", CLI_FLAG, options.statics.force, NULL,
		   "run a task that is no release") },
	{ CLI_SETS("no-thinking", CLI_FLAG, options.statics.no_thinking, NULL,
		   "GPTNT's tasks: ask for the answer without reasoning") },
	{ CLI_SETS("state-split", CLI_TEXT, options.statics.state_split, "NAME",
		   "state recognition: state-change, solved or strikes") },
	{ CLI_SETS("manual-artifact", CLI_TEXT, options.statics.manual, "DIR",
		   "expert-ocr-with-text: the manual's pages") },
	{ CLI_SETS("model", CLI_TEXT, options.model, "MODEL", NULL), .letter = 'm' },
	{ CLI_SETS("upload", CLI_FLAG, options.upload, NULL, NULL) },
	{ .name = "allow-thinking", .type = CLI_UNUSED },
	{ .name = "download", .type = CLI_UNUSED },
	CLI_END,
};

/* Copies a shared table without the options that choose tasks or a model in other ways. */
static const struct cli_option *narrow(struct cli_option *to, const struct cli_option *from)
{
	static const char *const unwanted[] = { "model", "file", "task", "task-set", NULL };

	for (size_t count = 0; from->name && count < MAX_OPTIONS - 1; from++) {
		if (!text_among(from->name, unwanted))
			to[count++] = *from;
	}
	return to;
}

/* The catalogue is read only when it is about to be shown. */
static const char *about(char **argv)
{
	static struct buf text;
	bool wanted = false;
	jv row;

	for (; *argv; argv++)
		wanted = wanted || strcmp(*argv, "--help") == 0 || strcmp(*argv, "-h") == 0;

	jv rows = wanted ? statics_catalogue() : jv_array();

	buf_add_text(&text,
		     "Run a benchmark on a player, or resume that run. TASK is a ./path, a name "
		     "in the registry,\nor one of these:\n");
	json_each(rows, i, row)
		buf_format(&text, "\n  %-35s%s", json_text(json_at(row, 0)),
			   json_text(json_at(row, 1)));
	jv_free(rows);
	return buf_text(&text);
}

static int check_usage(struct error *err)
{
	if (options.model) {
		error_format(err, "statics takes --player, not --model");
		return error_hint(
			err,
			"--player NAME reads configs/player/NAME.yaml, which may be the one "
			"line 'model: %s'",
			strchr(options.model, '/') ? options.model : "PROVIDER/NAME");
	}
	if (options.upload) {
		error_format(err, "--upload is not supported: assay sends results to no service");
		return error_hint(err, "share the run with 'assay submission new' or 'assay sync'");
	}
	return 0;
}

static void add_dataset(struct buf *out, jv preview)
{
	jv dataset = json_get(json_at(json_get(preview, "tasks"), 0), "dataset");
	jv statics = json_get(preview, "statics");
	const char *split = json_get_text(statics, "dataset_split", NULL);

	buf_format(out, "dataset     %s%s%s\n",
		   json_get_text(dataset, "source", "the task's own rows"), split ? ", split " : "",
		   split ? split : "");
	if (json_has(statics, "resolved_revision"))
		buf_format(out, "commit      %s (%s)\n",
			   json_get_text(statics, "resolved_revision", ""),
			   json_get_text(statics, "requested_revision", "the default branch"));
	else if (json_has(statics, "dataset_sha256"))
		buf_format(out, "sha256      %s\n", json_get_text(statics, "dataset_sha256", ""));
}

static void add_message(struct buf *out, jv message)
{
	jv content = fact_content(message);

	buf_format(out, "\n[%s]\n", json_get_text(message, "role", ""));
	buf_add_span(out, json_span(content));
	buf_add_char(out, '\n');
	jv_free(content);
}

/* Appends the result of statics_preview as printable text. */
static void preview_describe(struct buf *out, jv preview)
{
	jv task = json_at(json_get(preview, "tasks"), 0),
	   provenance = json_get(preview, "provenance");
	struct fingerprint fingerprint =
		capabilities_fingerprint(json_get(preview, "capabilities"));
	struct buf text = BUF_INIT;
	jv message;

	buf_format(&text, "task        %s@%s\n", json_get_text(task, "name", ""),
		   json_get_text(task, "version", ""));
	buf_format(&text, "provenance  %s\n",
		   json_get_text(provenance, "release_tag",
				 json_get_text(provenance, "verified_by", "none")));
	add_dataset(&text, preview);
	buf_format(&text, "player      %s (%s), fingerprint %s\n",
		   json_get_text(preview, "player", ""), json_get_text(preview, "model", ""),
		   fingerprint.hex);
	buf_format(&text, "items       %lld\n", fact_count(preview, "items"));
	buf_format(&text, "output      %s%s\n", json_get_text(preview, "directory", ""),
		   json_is_true(json_get(preview, "resumes")) ? " (holds a run to resume)" : "");
	json_each(json_get(preview, "messages"), i, message)
		add_message(&text, message);
	buf_add_text(&text, "\nNo model was called. Add --throw to run it.\n");
	text_add_printable(out, span_of_buf(&text));
	buf_release(&text);
}

static int run(struct verb *verb, char **args, struct error *err)
{
	struct job_result ran;

	options.statics.task = args[0];
	options.statics.creation.args.repo = verb->options.repo;
	if (check_usage(err) < 0 ||
	    (options.throws ? statics_run(&ran, &options.statics, cli_job_observer, err)
			    : statics_preview(&verb->value, &options.statics, err)) < 0)
		return -1;
	if (options.throws)
		verb->status = cli_job_finish(&ran, verb->json);
	else if (!cli_quiet)
		preview_describe(&verb->text, verb->value);
	return 0;
}

int main(int argc, char **argv)
{
	static struct cli_option model_options[MAX_OPTIONS], request_options[MAX_OPTIONS];
	struct creation *creation = &options.statics.creation;
	const struct cli_command command = { "statics", "TASK --player NAME [--throw] [options]",
					     about(argv), 1, 1 };
	const struct cli_group groups[] = {
		{ narrow(model_options, cli_model_options), &creation->args.flags },
		{ narrow(request_options, cli_evaluation_options), &creation->args },
		{ cli_expand_options, &creation->expand },
		{ cli_judge_option, &creation->args.flags },
		{ cli_job_options, &creation->job },
		{ cli_gate_options, &creation->job.gate },
		{ .options = NULL },
	};
	int status = verb_main(argc, argv, &command,
			       (struct verb_action){ run, VERB_RUNS, own_options, groups });

	evaluation_args_release(&creation->args);
	return status;
}
