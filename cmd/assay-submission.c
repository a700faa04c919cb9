#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "cli/verb.h"
#include "compat/submission.h"

static struct {
	jv tasks, submitter;
	const char *player, *runs, *output, *format, *game;
	bool release;
} options;

static const struct cli_option new_options[] = {
	{ CLI_SETS("static", CLI_LIST, options.tasks, "TASK",
		   "bundle the runs of this task; may be repeated") },
	{ CLI_SETS("player", CLI_TEXT, options.player, "NAME", "only those of this player"),
	  .alias = "model" },
	{ CLI_SETS("statics-output-dir", CLI_TEXT, options.runs, "DIR",
		   "where the runs are (output)") },
	{ CLI_SETS("output-dir", CLI_TEXT, options.output, "DIR",
		   "where bundles go (output/submissions)") },
	{ CLI_SETS("submitter.name", CLI_MEMBER, options.submitter, "TEXT", "who submits"),
	  .field = { .key = "name" } },
	{ CLI_SETS("submitter.contact", CLI_MEMBER, options.submitter, "TEXT", "how to reach them"),
	  .field = { .key = "contact" } },
	{ CLI_SETS("submitter.affiliation", CLI_MEMBER, options.submitter, "TEXT",
		   "their organisation"),
	  .field = { .key = "affiliation" } },
	{ CLI_SETS("suite", CLI_TEXT, options.game, "NAME", NULL), .alias = "experiments-db" },
	CLI_END,
};

static const struct cli_option validate_options[] = {
	{ CLI_SETS("format", CLI_TEXT, options.format, "FORMAT",
		   "rich (for people), json or github") },
	{ CLI_SETS("require-installed-release-to-match-bundle", CLI_FLAG, options.release, NULL,
		   "the run's commit and the task's release must be here") },
	{ .name = "require-installed-lock-match", .type = CLI_UNUSED },
	CLI_END,
};

static const char *first_of(const char *flag, const char *variable, const char *fallback)
{
	return flag ? flag : env_value(variable) ? env_value(variable) : fallback;
}

static const char *bundles_directory(void)
{
	return first_of(options.output, "SUBMISSIONS_DIR", "output/submissions");
}

/* Adds the bundle to the object *made, under its path. */
static int make_bundle(jv *made, struct repo *repo, const char *run, struct error *err)
{
	jv commit = jv_invalid(), manifest = jv_invalid(), name = jv_invalid(), submitter;
	struct buf metrics = BUF_INIT;
	char *folder = NULL;
	int result = -1;

	if (submission_commit(&commit, repo, run, err) < 0 ||
	    submission_describe(&manifest, &metrics, repo, json_text(commit), err) < 0)
		goto cleanup;
	name = submission_folder(manifest);
	folder = path_join(bundles_directory(), json_text(name));
	if (!json_equal(commit, json_get(json_get(json_get(*made, folder), "run"), "commit")) &&
	    json_has(*made, folder)) {
		error_format(err, "another run has just been bundled as '%s'", folder);
		error_format_hint(err, "bundle this one alone, with another --output-dir");
	} else if ((result = submission_write(&submitter, folder, manifest, span_of_buf(&metrics),
					      options.submitter, err)) == 0) {
		if (!json_span(json_get(submitter, "name")).len ||
		    !json_span(json_get(submitter, "contact")).len)
			warning("%s/" SUBMISSION_FILE " is not valid until the submitter's name "
				"and contact are filled in: "
				"edit it, or pass --submitter.name and --submitter.contact",
				folder);
		json_set(&manifest, "submitter", submitter);
		json_set(&manifest, "path", jv_string(folder));
		json_set(made, folder, jv_copy(manifest));
	}
cleanup:
	free(folder);
	buf_release(&metrics);
	jv_free(name);
	jv_free(manifest);
	jv_free(commit);
	return result < 0 ? error_prefix(err, "cannot submit '%s'", run) : 0;
}

static int find_runs(jv *runs, char **named, struct error *err)
{
	jv task;

	if (options.game) {
		error_format(err, "assay bundles static runs only, and no game suites");
		return error_hint(err, "pass --static TASK");
	}
	for (; *named; named++)
		json_append(runs, jv_string(*named));
	json_each(options.tasks, i, task) {
		if (submission_find(runs, first_of(options.runs, "STATICS_OUTPUTS", "output"),
				    json_text(task), options.player, err) < 0)
			return -1;
	}
	if (json_length(*runs))
		return 0;
	error_format(err, "no run is named");
	return error_hint(err, "pass --static TASK, or a run's directory or commit");
}

static int make_bundles(struct verb *verb, char **args, struct error *err)
{
	jv runs = jv_array(), made = jv_object(), run, path, manifest;
	int result = find_runs(&runs, args, err) < 0
			     ? -1
			     : repo_open(&verb->repo, verb->options.repo, err);

	json_each(runs, i, run) {
		if (result == 0 && make_bundle(&made, verb->repo, json_text(run), err) < 0)
			verb->status = cli_refuse(err);
	}
	if (json_length(made))
		verb->value = jv_array();
	json_each_member(made, path, manifest) {
		json_append(&verb->value, jv_copy(manifest));
		verb_say(verb, "%s", json_text(path));
	}
	jv_free(made);
	jv_free(runs);
	return result;
}

/* A GitHub workflow command ends at a line break, and its properties at a comma or a colon. */
static void add_escaped(struct buf *out, jv text, const char *special)
{
	struct buf printable = BUF_INIT;

	text_add_printable(&printable, json_span(text));
	for (const char *c = buf_text(&printable); *c; c++) {
		if (strchr(special, *c))
			buf_format(out, "%%%02X", *c);
		else
			buf_add_char(out, *c);
	}
	buf_release(&printable);
}

static void add_findings(struct buf *out, jv bundle, const char *key, bool github)
{
	int level = (int)strlen(key) - 1; /* the key without its plural */
	jv message;

	json_each(json_get(bundle, key), i, message) {
		if (github) {
			buf_format(out, "::%.*s file=", level, key);
			add_escaped(out, json_get(bundle, "path"), "%\n:,");
			buf_add_text(out, "/" SUBMISSION_FILE "::");
			add_escaped(out, message, "%\n");
		} else {
			buf_format(out, "  %.*s: ", level, key);
			text_add_printable(out, json_span(message));
		}
		buf_add_char(out, '\n');
	}
}

static void report_bundle(struct verb *verb, jv bundle, bool github)
{
	bool valid = !json_length(json_get(bundle, "errors"));

	if (!valid)
		verb->status = EXIT_CHECK_FAILED;
	if (valid && cli_quiet)
		return;
	if (!github) {
		text_add_printable(&verb->text, json_span(json_get(bundle, "path")));
		buf_add_text(&verb->text, valid ? ": valid\n" : ": not valid\n");
	}
	add_findings(&verb->text, bundle, "errors", github);
	add_findings(&verb->text, bundle, "warnings", github);
}

static int validate(struct verb *verb, char **args, struct error *err)
{
	static const char *const formats[] = { "rich", "json", "github", NULL };
	const char *format = verb->json ? "json" : options.format ? options.format : "rich";
	jv bundle;

	if (!text_among(format, formats)) {
		error_format(err, "unknown format '%s'", format);
		return error_hint(err, "the formats are rich, json and github");
	}
	if (verb_open_repo(verb, err) < 0)
		return -1;

	struct submission_checks checks = { verb->repo, verb->options.repo, options.release };

	if (submission_validate(&verb->value, args[0] ? args[0] : bundles_directory(), &checks,
				err) < 0)
		return -1;
	verb->json = strcmp(format, "json") == 0;
	json_each(verb->value, i, bundle)
		report_bundle(verb, bundle, strcmp(format, "github") == 0);
	return 0;
}

static const struct subcommand verbs[] = {
	{ { "new", NULL, "make a bundle of each finished run" },
	  { "[RUN...] [options]", "Make a bundle of each finished run, and print its path.", 0,
	    -1 },
	  { make_bundles, VERB_RUNS, new_options, NULL } },
	{ { "validate", NULL, "check bundles" },
	  { "[PATH] [options]",
	    "Check a bundle, or each bundle in a directory (output/submissions).", 0, 1 },
	  { validate, VERB_RUNS, validate_options, NULL } },
	{ .listing.name = NULL },
};

int main(int argc, char **argv)
{
	return verb_dispatch(argc, argv, "submission", "Hand a result to someone who can check it.",
			     verbs);
}
