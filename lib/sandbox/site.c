#include "sandbox/site.h"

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

struct site {
	struct loop *loop;
	struct kit *kit;
	jv record, secrets, shown, error;
	enum phase phase;
	struct sandbox *network, *agent, *environment;
	double timeout; /* of the script that is running */
	int swept;
};

jv site_problem(const struct sandbox_result *result, double timeout)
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

static void run_script(struct site *site, struct sandbox *where, struct sandbox_command command,
		       jv secrets)
{
	struct buf record = BUF_INIT;

	json_set(&site->record, "sandbox", jv_copy(site->shown));
	json_print(&record, site->record, JSON_COMPACT);
	buf_add_char(&record, '\n');
	command.item = span_of_buf(&record);
	command.variables = variables_of(json_get(site->shown, "provision"));
	if (json_is_object(secrets))
		command.variables = jv_object_merge(command.variables, jv_copy(secrets));
	site->timeout = command.timeout;
	sandbox_run(where, &command);
	jv_free(command.variables);
	buf_release(&record);
}

/* Returns whether the task has such a script. */
static bool run_hook(struct site *site, const char *name)
{
	jv hook = json_get(site->kit->task, name);
	bool provision = strcmp(name, "provision") == 0;

	if (!json_given(hook))
		return false;
	run_script(site, site->environment,
		   (struct sandbox_command){
			   .script_file = json_get_text(hook, "script", ""),
			   .timeout = kit_number(hook, "timeout", DEFAULT_HOOK_TIMEOUT),
			   .keep = provision ? MAX_PRINTED_BYTES : KEPT_BYTES,
			   .merge_errors = !provision,
		   },
		   site->secrets);
	return true;
}

static void stop(struct sandbox *sandbox)
{
	if (sandbox)
		sandbox_stop(sandbox);
}

static void stop_all(struct site *site)
{
	stop(site->network);
	stop(site->agent);
	stop(site->environment);
	site->phase = STOP;
}

static void tear_down(struct site *site)
{
	bool can = site->environment && !sandbox_failure(site->environment) &&
		   !sandbox_is_busy(site->environment);

	stop(site->agent);
	if (can && run_hook(site, "teardown"))
		site->phase = TEARDOWN;
	else
		stop_all(site);
}

void site_fail(struct site *site, const char *kind, const char *message, bool at_once)
{
	if (site->phase < TEARDOWN)
		site->error = JV_OBJECT(jv_string("kind"), jv_string(kind), jv_string("message"),
					json_from_text(message));
	if (at_once && site->phase < STOP)
		stop_all(site);
	else if (site->phase < TEARDOWN)
		tear_down(site);
}

static void build(struct site *site)
{
	const struct kit *kit = site->kit;

	if (kit->has_environment) {
		site->environment = sandbox_new(site->loop, &kit->limits, site->network);
		sandbox_put(site->environment, kit->environment_bundle);
		run_hook(site, "provision");
	}
	if (kit->has_agent) {
		site->agent = sandbox_new(site->loop, &kit->limits, site->network);
		sandbox_put(site->agent, kit->agent_bundle);
	}
	stop(site->network);
	site->phase = PROVISION;
}

struct site *site_new(struct loop *loop, struct kit *kit, jv item, jv secrets)
{
	struct site *site = xalloc(sizeof(*site));
	struct error err = ERROR_INIT;

	*site = (struct site){ .loop = loop,
			       .kit = kit_hold(kit),
			       .record = jv_copy(item),
			       .secrets = jv_copy(secrets),
			       .shown = jv_object() };
	if (kit->unsupported)
		site_fail(site, "unsupported", kit->unsupported, true);
	else if (kit_pack(kit, &err) < 0)
		site_fail(site, "sandbox", err.message, true);
	else if (kit->has_agent && kit->has_environment)
		site->network = sandbox_new_network(loop);
	else
		build(site);
	return site;
}

static int read_provided(struct site *site, struct error *err)
{
	const struct sandbox_result *result = sandbox_result(site->environment);
	jv problem = site_problem(result, site->timeout), provided = jv_invalid();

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
		json_set(&site->shown, "provision", provided);
		return 0;
	}
	jv_free(provided);
	return error_set(err, "provision printed something other than one JSON object; send all "
			      "other output, its services' too, to standard error");
}

/* A flag that cannot be known is found out before the model is paid. */
static int check_flag_is_known(const struct site *site, struct error *err)
{
	if (!json_given(json_get(site->kit->rule, "value")))
		return 0;

	jv variables =
		task_variables(json_get(site->record, "row"), json_get(site->shown, "provision"));
	jv flag = jv_invalid();
	int result = verification_flag(&flag, site->kit->rule, variables, err);

	jv_free(flag);
	jv_free(variables);
	return result;
}

static void end_provision(struct site *site)
{
	struct error err = ERROR_INIT;

	site->phase = WORKING;
	if ((json_given(json_get(site->kit->task, "provision")) && read_provided(site, &err) < 0) ||
	    check_flag_is_known(site, &err) < 0)
		site_fail(site, "provision", err.message, false);
}

static struct sandbox *workplace(const struct site *site)
{
	return site->agent ? site->agent : site->environment;
}

void site_run(struct site *site, const struct sandbox_command *command)
{
	sandbox_run(site->agent, command);
}

void site_run_script(struct site *site, struct span script, double timeout)
{
	run_script(site, workplace(site),
		   (struct sandbox_command){
			   .script = script, .timeout = timeout, .keep = MAX_PRINTED_BYTES },
		   jv_invalid());
}

const struct sandbox_result *site_result(const struct site *site)
{
	return sandbox_result(workplace(site));
}

static struct sandbox *checker(const struct site *site)
{
	return site->kit->check_by_agent ? site->agent : site->environment;
}

static void start_check(struct site *site)
{
	const struct kit *kit = site->kit;
	struct sandbox_command command = {
		.timeout = kit_number(kit->rule, "timeout", DEFAULT_CHECK_TIMEOUT),
		.keep = KEPT_BYTES,
		.merge_errors = true,
	};

	if (kit->check_by_agent)
		command.script = span_of_buf(&kit->check);
	else
		command.script_file = json_get_text(kit->rule, "script", "");
	run_script(site, checker(site), command, jv_invalid());
	site->phase = CHECK;
}

void site_verify(struct site *site, jv reply)
{
	const struct kit *kit = site->kit;

	site->record = jv_object_merge(site->record, jv_copy(reply));
	if (kit->parts & OUTCOME_FLAG) {
		sandbox_read(site->agent, json_get_text(kit->rule, "path", ""), MAX_FLAG_BYTES);
		site->phase = FLAG;
	} else if (kit->check_by_agent && !json_is_true(json_get(kit->rule, "keep_processes"))) {
		sandbox_sweep(site->agent);
		site->phase = SWEEP;
	} else if (kit->parts & OUTCOME_SCRIPT) {
		start_check(site);
	} else {
		tear_down(site);
	}
}

static void end_flag(struct site *site)
{
	const struct sandbox_result *result = sandbox_result(site->agent);
	jv flag = JV_OBJECT(jv_string("path"), jv_copy(json_get(site->kit->rule, "path")));

	json_set(&flag, result->ending == SANDBOX_DONE ? "text" : "problem",
		 json_from_span(result->output));
	json_set(&site->shown, "flag", jv_copy(flag));
	if (result->ending == SANDBOX_DONE && secrets_held_in(site->shown, site->secrets))
		json_set(&flag, "checked",
			 flag_check_now(site->kit->rule, json_get(site->record, "row"),
					site->shown));
	json_set(&site->shown, "flag", flag);
	tear_down(site);
}

static jv script_shown(const struct sandbox_result *result, double timeout)
{
	jv shown = jv_object();

	json_set(&shown, "exit_code",
		 result->ending == SANDBOX_DONE ? jv_number(result->exit_code) : jv_null());
	json_set(&shown, "output", json_from_span(result->output));
	json_set(&shown, "problem", site_problem(result, timeout));
	return shown;
}

static void end_check(struct site *site)
{
	const struct sandbox_result *result = sandbox_result(checker(site));
	jv shown = script_shown(result, site->timeout);
	struct error err = ERROR_INIT;

	if (result->ending == SANDBOX_FAILED) {
		char *message =
			xformat("the verification script %s", json_get_text(shown, "problem", ""));

		site_fail(site, "sandbox", message, false);
		free(message);
		jv_free(shown);
		return;
	}
	if (site->swept)
		json_set(&shown, "processes_ended", jv_number(site->swept));
	json_set(&site->shown, "script", shown);
	if (verification_script_checked(site->kit->rule, shown, &err) < 0)
		site_fail(site, "verification", err.message, false);
	else
		tear_down(site);
}

static void end_teardown(struct site *site)
{
	if (!sandbox_failure(site->environment))
		json_set(&site->shown, "teardown",
			 script_shown(sandbox_result(site->environment), site->timeout));
	stop_all(site);
}

static const char *failure_of(const struct site *site)
{
	const struct sandbox *all[] = { site->network, site->environment, site->agent };

	for (size_t i = 0; i < ARRAY_SIZE(all); i++) {
		if (sandbox_failure(all[i]))
			return sandbox_failure(all[i]);
	}
	return NULL;
}

enum site_state site_advance(struct site *site)
{
	for (;;) {
		if (site->phase < TEARDOWN && failure_of(site))
			site_fail(site, "sandbox", failure_of(site), false);
		if (sandbox_is_busy(site->network) || sandbox_is_busy(site->agent) ||
		    sandbox_is_busy(site->environment))
			return SITE_BUSY;
		switch (site->phase) {
		case NETWORK:
			build(site);
			break;
		case PROVISION:
			end_provision(site);
			break;
		case WORKING:
			return SITE_READY;
		case SWEEP:
			site->swept = sandbox_result(site->agent)->exit_code;
			start_check(site);
			break;
		case FLAG:
			end_flag(site);
			break;
		case CHECK:
			end_check(site);
			break;
		case TEARDOWN:
			end_teardown(site);
			break;
		default:
			site->phase = ENDED;
			return SITE_ENDED;
		}
	}
}

bool site_is_tidying(const struct site *site)
{
	return site->phase == TEARDOWN && !jv_is_valid(site->error);
}

jv site_shown(const struct site *site)
{
	return site->shown;
}

jv site_error(const struct site *site)
{
	return site->error;
}

void site_free(struct site *site)
{
	if (!site)
		return;
	stop_all(site);
	sandbox_free(site->agent);
	sandbox_free(site->environment);
	sandbox_free(site->network);
	kit_free(site->kit);
	jv_free(site->record);
	jv_free(site->secrets);
	jv_free(site->shown);
	jv_free(site->error);
	free(site);
}
