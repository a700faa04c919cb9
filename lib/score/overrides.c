#include "score/overrides.h"

#include <stdlib.h>
#include <string.h>

#include "base/child.h"
#include "base/file.h"
#include "score/rule.h"

static jv program_model(const struct score_options *options)
{
	return jv_string_fmt("exec/%s", options->exec);
}

jv overrides_programs(const struct score_options *options)
{
	jv programs = jv_object();

	if (options->judge_model)
		json_set(&programs, options->judge_model, jv_true());
	return options->exec ? jv_object_set(programs, program_model(options), jv_true())
			     : programs;
}

jv overrides_apply(const struct overrides *overrides, jv record)
{
	jv own = json_get(record, "verification");

	if (!overrides->any && json_is_object(own))
		return jv_copy(own);
	if (!overrides->any && !json_has(record, "target"))
		return jv_null();

	/* A record that has a target and no rule is scored by `exact`. */
	jv rule =
		json_is_object(own) ? jv_copy(own) : JSON_OBJECT({ "method", jv_string("exact") });
	jv judge = json_get(own, "judge");

	/* Another method takes the place of all the checks. A rubric alone means a judge. */
	if (json_has(overrides->rule, "method") ||
	    (json_length(overrides->judge) && !rule_asks(rule))) {
		json_set(&rule, "checks", jv_invalid());
		json_set(&rule, "name", jv_invalid());
		json_set(&rule, "threshold", jv_invalid());
		json_set(&rule, "method", jv_string("judge"));
	}
	if (json_length(overrides->judge))
		json_set(&rule, "judge",
			 jv_object_merge(json_as_object(judge), jv_copy(overrides->judge)));
	return jv_object_merge(rule, jv_copy(overrides->rule));
}

/* Tries the flags on a record that has whatever they leave to it. */
static int check(const struct overrides *overrides, struct scorer *scorer, struct error *err)
{
	jv own = JSON_OBJECT({ "method", jv_string("exact") }, { "filter", jv_string(".") },
			     { "judge", JSON_OBJECT({ "rubric", jv_string(".") }) });
	jv record = JSON_OBJECT({ "verification", own });
	jv rule = overrides_apply(overrides, record), checks = jv_invalid();
	int result = rule_checks(&checks, scorer, rule, false, err);

	jv_free(checks);
	jv_free(rule);
	jv_free(record);
	return result;
}

static int check_program(const char *name, struct error *err)
{
	char *path;

	if (child_find_program(&path, name, err) == 0) {
		free(path);
		return 0;
	}
	if (strchr(name, ' '))
		error_format_hint(err, "it takes a program alone; put its arguments in a script");
	else if (!strchr(name, '/') && file_exists(name))
		error_format_hint(err, "for the one in this directory, write --exec ./%s", name);
	return error_prefix(err, "--exec");
}

int overrides_read(struct overrides *out, struct scorer *scorer,
		   const struct score_options *options, struct error *err)
{
	bool filtered = json_has(options->rule, "filter");
	const char *implied = options->exec ? "exec" : filtered ? "jq" : NULL;

	out->rule = json_as_object(options->rule);
	out->judge = jv_object();
	if (options->method || implied)
		json_set(&out->rule, "method",
			 jv_string(options->method ? options->method : implied));
	if (options->extract)
		json_set(&out->rule, "extract", jv_string(options->extract));
	if (options->ignore_case)
		json_set(&out->rule, "ignore_case", jv_true());
	if (options->rubric)
		json_set(&out->judge, "rubric", jv_string(options->rubric));
	if (options->exec)
		json_set(&out->judge, "model", program_model(options));
	out->any = json_length(out->rule) || json_length(out->judge);
	if ((options->exec != NULL) + filtered + (options->rubric != NULL) > 1 ||
	    (implied && !span_equal(json_span(json_get(out->rule, "method")), span_of(implied)))) {
		error_format(err, "the flags name more than one way to score");
		return error_hint(err, "pass one of --method, --filter, --rubric and --exec");
	}
	if (options->exec && check_program(options->exec, err) < 0)
		return -1;
	return out->any ? check(out, scorer, err) : 0;
}

void overrides_release(struct overrides *overrides)
{
	jv_free(overrides->rule);
	jv_free(overrides->judge);
}
