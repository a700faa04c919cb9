#include "sandbox/environment.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "sandbox/flag.h"
#include "sandbox/secrets.h"
#include "sandbox/wire.h"
#include "spec/agent_task.h"

#define DEFAULT_CHECK_TIMEOUT 30
#define DEFAULT_HOOK_TIMEOUT 120
#define MAX_FLAG_BYTES 65536
#define MAX_PRINTED_BYTES ((size_t)1 << 20)
#define KEPT_BYTES 8192
#define QUOTED_BYTES 600
/* The kernel refuses a variable of 128 KiB. A longer value is still in the record. */
#define MAX_VARIABLE_BYTES 65536

/* Each but WORKING and ENDED names what is being waited for. */
enum phase {
	NETWORK,
	PROVISION,
	WORKING,
	SWEEP,
	FLAG,
	CHECK,
	TEARDOWN,
	STOP,
	ENDED,
};

struct environment {
	struct loop *loop;
	struct sandbox_spec *spec;
	jv record, secrets, shown, error;
	enum phase phase;
	struct sandbox *network, *agent, *environment;
	double timeout; /* of the script that is running */
	int swept;
};

jv environment_problem(const struct sandbox_result *result, double timeout)
{
	switch (result->ending) {
	case SANDBOX_TIMED_OUT:
		return jv_string_fmt("timed out after %g s", timeout);
	case SANDBOX_FLOODED:
		return jv_string_fmt("was stopped for writing more than %zu MiB",
				     WIRE_MAX_OUTPUT >> 20);
	case SANDBOX_FAILED:
		return jv_string_fmt("could not be started: %.*s", (int)result->output.len,
				     result->output.data);
	default:
		return jv_invalid();
	}
}

/* What provision printed, with `web-url` as WEB_URL. */
static jv variables_of(jv provided)
{
	jv variables = jv_object(), key, value;

	json_each_member(provided, key, value) {
		char *name = xstrdup(json_text(key));
		jv text = json_scalar_text(value);

		for (char *c = name; *c; c++)
			*c = (char)(isalnum((uint8_t)*c) ? toupper((uint8_t)*c) : '_');
		if (*name && json_span(text).len <= MAX_VARIABLE_BYTES)
			json_set(&variables, name, jv_copy(text));
		jv_free(text);
		free(name);
	}
	return variables;
}

static void run_script(struct environment *environment, struct sandbox *where,
		       struct sandbox_command command, jv secrets)
{
	struct buf record = BUF_INIT;

	json_set(&environment->record, "sandbox", jv_copy(environment->shown));
	json_print(&record, environment->record, JSON_COMPACT);
	buf_add_char(&record, '\n');
	command.item = span_of_buf(&record);
	command.variables = variables_of(json_get(environment->shown, "provision"));
	if (json_is_object(secrets))
		command.variables = jv_object_merge(command.variables, jv_copy(secrets));
	environment->timeout = command.timeout;
	sandbox_run(where, &command);
	jv_free(command.variables);
	buf_release(&record);
}

/* Returns whether the task has such a script. */
static bool run_hook(struct environment *environment, const char *name)
{
	jv hook = json_get(environment->spec->task, name);
	bool provision = strcmp(name, "provision") == 0;

	if (!json_given(hook))
		return false;
	run_script(environment, environment->environment,
		   (struct sandbox_command){
			   .script_file = json_get_text(hook, "script", ""),
			   .timeout = sandbox_spec_number(hook, "timeout", DEFAULT_HOOK_TIMEOUT),
			   .keep = provision ? MAX_PRINTED_BYTES : KEPT_BYTES,
			   .merge_errors = !provision,
		   },
		   environment->secrets);
	return true;
}

static void stop(struct sandbox *sandbox)
{
	if (sandbox)
		sandbox_stop(sandbox);
}

static void stop_all(struct environment *environment)
{
	stop(environment->network);
	stop(environment->agent);
	stop(environment->environment);
	environment->phase = STOP;
}

static void tear_down(struct environment *environment)
{
	bool can = environment->environment && !sandbox_failure(environment->environment) &&
		   !sandbox_is_busy(environment->environment);

	stop(environment->agent);
	if (can && run_hook(environment, "teardown"))
		environment->phase = TEARDOWN;
	else
		stop_all(environment);
}

void environment_fail(struct environment *environment, const char *kind, const char *message,
		      bool at_once)
{
	if (environment->phase < TEARDOWN)
		environment->error = JV_OBJECT(jv_string("kind"), jv_string(kind),
					       jv_string("message"), json_from_text(message));
	if (at_once && environment->phase < STOP)
		stop_all(environment);
	else if (environment->phase < TEARDOWN)
		tear_down(environment);
}

static void build(struct environment *environment)
{
	const struct sandbox_spec *spec = environment->spec;

	if (spec->has_environment) {
		environment->environment =
			sandbox_new(environment->loop, &spec->limits, environment->network);
		sandbox_put(environment->environment, spec->environment_bundle);
		run_hook(environment, "provision");
	}
	if (spec->has_agent) {
		environment->agent =
			sandbox_new(environment->loop, &spec->limits, environment->network);
		sandbox_put(environment->agent, spec->agent_bundle);
	}
	stop(environment->network);
	environment->phase = PROVISION;
}

struct environment *environment_new(struct loop *loop, struct sandbox_spec *spec, jv item,
				    jv secrets)
{
	struct environment *environment = xalloc(sizeof(*environment));
	struct error err = ERROR_INIT;

	*environment = (struct environment){ .loop = loop,
					     .spec = sandbox_spec_hold(spec),
					     .record = jv_copy(item),
					     .secrets = jv_copy(secrets),
					     .shown = jv_object() };
	if (spec->unsupported)
		environment_fail(environment, "unsupported", spec->unsupported, true);
	else if (sandbox_spec_pack(spec, &err) < 0)
		environment_fail(environment, "sandbox", err.message, true);
	else if (spec->has_agent && spec->has_environment)
		environment->network = sandbox_new_network(loop);
	else
		build(environment);
	return environment;
}

static int read_provided(struct environment *environment, struct error *err)
{
	const struct sandbox_result *result = sandbox_result(environment->environment);
	jv problem = environment_problem(result, environment->timeout), provided = jv_invalid();

	if (!jv_is_valid(problem) && result->exit_code)
		problem = jv_string_fmt("exited with status %d", result->exit_code);
	if (jv_is_valid(problem)) {
		struct span said = span_trim(result->errors);

		/* From the start of a line, so that no secret is cut in two and then missed. */
		while (said.len > QUOTED_BYTES && memchr(said.data, '\n', said.len))
			said = span_after(said,
					  (size_t)(span_find(said, span_of("\n")) - said.data) + 1);
		said.len = said.len > QUOTED_BYTES ? 0 : said.len;
		error_format(err, "provision %s%s%.*s", json_text(problem), said.len ? ": " : "",
			     (int)said.len, said.data);
		jv_free(problem);
		return -1;
	}
	if (!span_trim(result->output).len)
		return 0;
	if (json_parse(&provided, result->output, JSON_REPAIR, err) == 0 &&
	    json_is_object(provided)) {
		json_set(&environment->shown, "provision", provided);
		return 0;
	}
	jv_free(provided);
	return error_set(err, "provision printed something other than one JSON object; send all "
			      "other output, its services' too, to standard error");
}

/* A flag that cannot be known is found out before the model is paid. */
static int check_flag_is_known(const struct environment *environment, struct error *err)
{
	if (!json_given(json_get(environment->spec->rule, "value")))
		return 0;

	jv variables = task_variables(json_get(environment->record, "row"),
				      json_get(environment->shown, "provision"));
	jv flag = jv_invalid();
	int result = verification_flag(&flag, environment->spec->rule, variables, err);

	jv_free(flag);
	jv_free(variables);
	return result;
}

static void end_provision(struct environment *environment)
{
	struct error err = ERROR_INIT;

	environment->phase = WORKING;
	if ((json_given(json_get(environment->spec->task, "provision")) &&
	     read_provided(environment, &err) < 0) ||
	    check_flag_is_known(environment, &err) < 0)
		environment_fail(environment, "provision", err.message, false);
}

static struct sandbox *workplace(const struct environment *environment)
{
	return environment->agent ? environment->agent : environment->environment;
}

void environment_run(struct environment *environment, const struct sandbox_command *command)
{
	sandbox_run(environment->agent, command);
}

void environment_run_script(struct environment *environment, struct span script, double timeout)
{
	run_script(environment, workplace(environment),
		   (struct sandbox_command){
			   .script = script, .timeout = timeout, .keep = MAX_PRINTED_BYTES },
		   jv_invalid());
}

const struct sandbox_result *environment_result(const struct environment *environment)
{
	return sandbox_result(workplace(environment));
}

static struct sandbox *checker(const struct environment *environment)
{
	return environment->spec->check_by_agent ? environment->agent : environment->environment;
}

static void start_check(struct environment *environment)
{
	const struct sandbox_spec *spec = environment->spec;
	struct sandbox_command command = {
		.timeout = sandbox_spec_number(spec->rule, "timeout", DEFAULT_CHECK_TIMEOUT),
		.keep = KEPT_BYTES,
		.merge_errors = true,
	};

	if (spec->check_by_agent)
		command.script = span_of_buf(&spec->check);
	else
		command.script_file = json_get_text(spec->rule, "script", "");
	run_script(environment, checker(environment), command, jv_invalid());
	environment->phase = CHECK;
}

void environment_verify(struct environment *environment, jv reply)
{
	const struct sandbox_spec *spec = environment->spec;

	environment->record = jv_object_merge(environment->record, jv_copy(reply));
	if (spec->parts & OUTCOME_FLAG) {
		sandbox_read(environment->agent, json_get_text(spec->rule, "path", ""),
			     MAX_FLAG_BYTES);
		environment->phase = FLAG;
	} else if (spec->check_by_agent && !json_is_true(json_get(spec->rule, "keep_processes"))) {
		sandbox_sweep(environment->agent);
		environment->phase = SWEEP;
	} else if (spec->parts & OUTCOME_SCRIPT) {
		start_check(environment);
	} else {
		tear_down(environment);
	}
}

static void end_flag(struct environment *environment)
{
	const struct sandbox_result *result = sandbox_result(environment->agent);
	jv flag = JV_OBJECT(jv_string("path"), jv_copy(json_get(environment->spec->rule, "path")));

	json_set(&flag, result->ending == SANDBOX_DONE ? "text" : "problem",
		 json_from_span(result->output));
	json_set(&environment->shown, "flag", jv_copy(flag));
	if (result->ending == SANDBOX_DONE &&
	    secrets_held_in(environment->shown, environment->secrets))
		json_set(&flag, "checked",
			 flag_check_now(environment->spec->rule,
					json_get(environment->record, "row"), environment->shown));
	json_set(&environment->shown, "flag", flag);
	tear_down(environment);
}

static jv script_shown(const struct sandbox_result *result, double timeout)
{
	jv shown = jv_object();

	json_set(&shown, "exit_code",
		 result->ending == SANDBOX_DONE ? jv_number(result->exit_code) : jv_null());
	json_set(&shown, "output", json_from_span(result->output));
	json_set(&shown, "problem", environment_problem(result, timeout));
	return shown;
}

static void end_check(struct environment *environment)
{
	const struct sandbox_result *result = sandbox_result(checker(environment));
	jv shown = script_shown(result, environment->timeout);
	struct error err = ERROR_INIT;

	if (result->ending == SANDBOX_FAILED) {
		char *message =
			xformat("the verification script %s", json_get_text(shown, "problem", ""));

		environment_fail(environment, "sandbox", message, false);
		free(message);
		jv_free(shown);
		return;
	}
	if (environment->swept)
		json_set(&shown, "processes_ended", jv_number(environment->swept));
	json_set(&environment->shown, "script", shown);
	if (verification_script_checked(environment->spec->rule, shown, &err) < 0)
		environment_fail(environment, "verification", err.message, false);
	else
		tear_down(environment);
}

static void end_teardown(struct environment *environment)
{
	if (!sandbox_failure(environment->environment))
		json_set(&environment->shown, "teardown",
			 script_shown(sandbox_result(environment->environment),
				      environment->timeout));
	stop_all(environment);
}

static const char *failure_of(const struct environment *environment)
{
	const struct sandbox *all[] = { environment->network, environment->environment,
					environment->agent };

	for (size_t i = 0; i < ARRAY_SIZE(all); i++) {
		if (sandbox_failure(all[i]))
			return sandbox_failure(all[i]);
	}
	return NULL;
}

enum environment_state environment_advance(struct environment *environment)
{
	for (;;) {
		if (environment->phase < TEARDOWN && failure_of(environment))
			environment_fail(environment, "sandbox", failure_of(environment), false);
		if (sandbox_is_busy(environment->network) || sandbox_is_busy(environment->agent) ||
		    sandbox_is_busy(environment->environment))
			return ENVIRONMENT_BUSY;
		switch (environment->phase) {
		case NETWORK:
			build(environment);
			break;
		case PROVISION:
			end_provision(environment);
			break;
		case WORKING:
			return ENVIRONMENT_READY;
		case SWEEP:
			environment->swept = sandbox_result(environment->agent)->exit_code;
			start_check(environment);
			break;
		case FLAG:
			end_flag(environment);
			break;
		case CHECK:
			end_check(environment);
			break;
		case TEARDOWN:
			end_teardown(environment);
			break;
		default:
			environment->phase = ENDED;
			return ENVIRONMENT_ENDED;
		}
	}
}

bool environment_is_tidying(const struct environment *environment)
{
	return environment->phase == TEARDOWN && !jv_is_valid(environment->error);
}

jv environment_shown(const struct environment *environment)
{
	return environment->shown;
}

jv environment_error(const struct environment *environment)
{
	return environment->error;
}

void environment_free(struct environment *environment)
{
	if (!environment)
		return;
	stop_all(environment);
	sandbox_free(environment->agent);
	sandbox_free(environment->environment);
	sandbox_free(environment->network);
	sandbox_spec_free(environment->spec);
	jv_free(environment->record);
	jv_free(environment->secrets);
	jv_free(environment->shown);
	jv_free(environment->error);
	free(environment);
}
