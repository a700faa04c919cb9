#include <stdlib.h>
#include <string.h>

#include "check/smoke.h"
#include "check/validate.h"
#include "cli/groups.h"
#include "spec/task_check.h"
#include "task/verbs.h"

struct validation {
	bool strict, smoke, json;
	double timeout;
	jv secrets;
};

static const struct cli_option options[] = {
	{ CLI_OPTION("strict", CLI_FLAG, struct validation, strict, NULL, "fail on warnings too") },
	{ CLI_OPTION("smoke", CLI_FLAG, struct validation, smoke, NULL,
		     "in a sandbox, see it fail untouched and pass after its solution") },
	{ CLI_OPTION("timeout", CLI_NUMBER, struct validation, timeout, "SECONDS",
		     "how long that solution may take (the task's own limit)"),
	  .field = { .min = 0.001, .max = 1e7 } },
	{ CLI_OPTION("secret", CLI_LIST, struct validation, secrets, "NAME",
		     "a variable that the sandbox may have; may be repeated"),
	  .alias = "env" },
	{ .name = "build", .type = CLI_UNUSED },
	{ .name = "pull", .type = CLI_UNUSED },
	{ .name = "yes", .letter = 'y', .type = CLI_UNUSED },
	CLI_END,
};

static jv collected;

static jv finding_of(const char *level, const char *message, const char *hint)
{
	jv finding = JV_OBJECT(jv_string("level"), jv_string(level), jv_string("message"),
			       json_from_text(message));

	if (*hint)
		json_set(&finding, "hint", json_from_text(hint));
	return finding;
}

static void add_finding(const char *level, const char *message, const char *hint)
{
	jv finding;

	/* The task's file is read once to check it, and once more to render its items. */
	json_each(collected, i, finding) {
		if (text_ends(message, json_get_text(finding, "message", "")))
			return;
	}
	json_append(&collected, finding_of(level, message, hint));
}

static void collect(const char *message)
{
	add_finding("warning", message, "");
}

jv cli_task_findings(jv *task, const char *folder)
{
	struct error err = ERROR_INIT;

	collected = jv_array();
	*task = jv_invalid();
	warning_set_handler(collect);
	if (validate_task(task, folder, &err) < 0)
		add_finding("error", err.message, err.hint);
	warning_set_handler(cli_warn);
	return collected;
}

static int count_level(jv findings, const char *level)
{
	int count = 0;
	jv finding;

	json_each(findings, i, finding)
		count += strcmp(json_get_text(finding, "level", ""), level) == 0;
	return count;
}

/* Borrows task, and adds what there is to say of one that loads. */
static void look_closer(jv *findings, jv task, const char *folder, const struct validation *how)
{
	struct error err = ERROR_INIT;

	*findings = jv_array_concat(*findings, task_findings(task, folder));
	if (validate_self_contained(task, folder, &err) < 0)
		json_append(findings, finding_of("warning", err.message, err.hint));
	if (how->smoke && !count_level(*findings, "error") &&
	    smoke_run(findings, folder, how->timeout, how->secrets, &err) < 0)
		json_append(findings, finding_of("error", err.message, err.hint));
}

static jv examine(const char *folder, const struct validation *how)
{
	jv task, findings = cli_task_findings(&task, folder), report = jv_object();

	if (jv_is_valid(task))
		look_closer(&findings, task, folder, how);

	bool failed =
		count_level(findings, "error") || (how->strict && count_level(findings, "warning"));

	json_set(&report, "path", jv_string(folder));
	json_set(&report, "name", json_or_null(json_get(task, "name")));
	json_set(&report, "version", json_or_null(json_get(task, "version")));
	json_set(&report, "valid", jv_bool(!failed));
	json_set(&report, "findings", findings);
	jv_free(task);
	return report;
}

static void print_report(struct buf *out, jv report, bool valid)
{
	struct buf text = BUF_INIT;
	jv finding;

	buf_format(&text, "%-5s %s", valid ? "ok" : "FAIL", json_get_text(report, "path", ""));
	if (json_given(json_get(report, "name")))
		buf_format(&text, " (%s@%s)", json_get_text(report, "name", ""),
			   json_get_text(report, "version", ""));
	buf_add_char(&text, '\n');
	json_each(json_get(report, "findings"), i, finding) {
		buf_format(&text, "  %s: %s\n", json_get_text(finding, "level", ""),
			   json_get_text(finding, "message", ""));
		if (json_given(json_get(finding, "hint")))
			buf_format(&text, "  hint: %s\n", json_get_text(finding, "hint", ""));
	}
	text_add_printable(out, span_of_buf(&text));
	buf_release(&text);
}

static int find_all(jv *folders, char **paths, struct error *err)
{
	jv found;

	for (; *paths; paths++) {
		if (validate_find(&found, *paths, err) < 0)
			return -1;
		*folders = jv_array_concat(*folders, found);
	}
	return 0;
}

int cli_task_validate(int argc, char **argv)
{
	static const struct cli_command command = {
		"task validate", "[PATH]... [options]",
		"Check each task at or below PATH (.), without calling a model.", 0, -1
	};
	static char *here[] = { ".", NULL };
	struct validation how = { .strict = false };
	const struct cli_group groups[] = {
		{ options, &how },
		{ cli_json_option, &how.json },
		{ .options = NULL },
	};
	char **paths = cli_parse(argc, argv, &command, groups) ? argv : here;
	jv folders = jv_array(), folder;
	struct buf text = BUF_INIT;
	int status = EXIT_DONE;
	struct error err;

	if (find_all(&folders, paths, &err) < 0) {
		jv_free(how.secrets);
		jv_free(folders);
		return cli_refuse(&err);
	}

	jv reports = jv_array();

	json_each(folders, i, folder) {
		jv report = examine(json_text(folder), &how);
		bool valid = json_is_true(json_get(report, "valid"));

		if (!valid)
			status = EXIT_CHECK_FAILED;
		if (!how.json && (!valid || !cli_quiet))
			print_report(&text, report, valid);
		json_append(&reports, report);
	}
	if ((how.json ? cli_print_json(reports, &err) : cli_print(&text, &err)) < 0)
		status = cli_refuse(&err);
	jv_free(how.secrets);
	jv_free(reports);
	jv_free(folders);
	return status;
}
