#include "cli/gate.h"
#include "cli/groups.h"
#include "cli/score.h"

#define OPTION(name, kind, member, value, help)                                                    \
	CLI_OPTION(name, kind, struct cli_score_options, member, value, help)

static const struct cli_option own_options[] = {
	{ OPTION("method", CLI_TEXT, rule.method, "NAME",
		 "exact, includes, number, regex, choice, f1, json, ..."),
	  .letter = 'm' },
	{ OPTION("extract", CLI_TEXT, rule.extract, "REGEX",
		 "score only the first group of its last match") },
	{ OPTION("ignore-case", CLI_FLAG, rule.ignore_case, NULL, "compare text without case"),
	  .letter = 'i' },
	{ OPTION("normalize", CLI_MEMBER, rule.rule, "FORM", "compare text in this form: squad"),
	  .field = { .key = "normalize" } },
	{ OPTION("threshold", CLI_MEMBER, rule.rule, "X", "the score that an item passes with (1)"),
	  .field = { .key = "threshold", .kind = FIELD_NUMBER, .min = -1e15, .max = 1e15 } },
	{ OPTION("filter", CLI_MEMBER, rule.rule, "JQ",
		 "score with this jq filter over the record"),
	  .field = { .key = "filter" } },
	{ OPTION("exec", CLI_TEXT, rule.exec, "PROGRAM",
		 "score with it: a record on stdin, a score on stdout"),
	  .heading = "Judges and programs" },
	{ OPTION("rubric", CLI_TEXT, rule.rubric, "TEXT",
		 "have a judge hold each answer to this") },
	{ OPTION("judge-model", CLI_TEXT, rule.judge_model, "MODEL",
		 "the judge, in place of each task's own") },
	{ OPTION("budget", CLI_MEMBER, rule.limits, "AMOUNT", CLI_BUDGET_HELP),
	  .field = { .key = "budget", .kind = FIELD_NUMBER, .min = 0, .max = 1e12 } },
	{ OPTION("concurrency", CLI_MEMBER, rule.limits, "N",
		 "judge calls or programs at once (8)"),
	  .letter = 'j',
	  .field = { .key = "concurrency",
		     .kind = FIELD_INTEGER,
		     .min = 1,
		     .max = MAX_IN_FLIGHT } },
	{ OPTION("retries", CLI_MEMBER, rule.limits, "N", "further attempts at a judge call (6)"),
	  .field = { .key = "retries", .kind = FIELD_INTEGER, .min = 0, .max = 1000 } },
	{ OPTION("timeout", CLI_MEMBER, rule.limits, "SECONDS",
		 "how long a judge call or program may take (600)"),
	  .field = { .key = "task_timeout_sec", .kind = FIELD_NUMBER, .min = 0.001, .max = 1e7 } },
	{ OPTION("output", CLI_TEXT, output, "DIR",
		 "keep the verdicts, totals and judges' replies in DIR"),
	  .letter = 'o', .heading = "Totals" },
	{ OPTION("metrics", CLI_TEXT, metrics, "FILE", "write the totals to FILE") },
	CLI_END,
};

int main(int argc, char **argv)
{
	static const struct cli_command command = {
		"score", "[options] <replies >verdicts",
		"Judge each record's output against its target.", 0, 0
	};
	static struct cli_score_options options;
	const struct cli_group groups[] = {
		{ own_options, &options },
		{ CLI_GATE_MIN_SCORE, &options.gate },
		{ .options = NULL },
	};

	cli_parse(argc, argv, &command, groups);
	return cli_score(&options);
}
