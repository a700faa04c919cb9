#include "spec/agent_task.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/file.h"
#include "spec/folder.h"
#include "spec/template.h"

#define MAX_SCRIPT_BYTES ((size_t)16 << 20)
#define MAX_QUOTED_BYTES 600

const struct field script_fields[] = {
	{ .key = "script", .required = true, .hint = "name a bash script in the task's folder" },
	{ .key = "timeout", .kind = FIELD_NUMBER, .min = 0.001, .max = 1e6 },
	{ .key = NULL },
};

const struct field sandbox_fields[] = {
	{ .key = "memory_mb", .kind = FIELD_INTEGER, .min = 16, .max = 1 << 20 },
	{ .key = "disk_mb", .kind = FIELD_INTEGER, .min = 1, .max = 1 << 16 },
	{ .key = "processes", .kind = FIELD_INTEGER, .min = 4, .max = 4096 },
	{ .key = "command_timeout", .kind = FIELD_NUMBER, .min = 0.001, .max = 1e6 },
	{ .key = "output_bytes", .kind = FIELD_INTEGER, .min = 64, .max = 1 << 20 },
	{ .key = "requires", .kind = FIELD_TEXTS },
	{ .key = NULL },
};

static const struct {
	const char *name;
	unsigned parts;
} methods[] = {
	{ "flag", OUTCOME_FLAG },
	{ "script", OUTCOME_SCRIPT },
	{ "outcome_judge", OUTCOME_JUDGE },
	{ "script_and_judge", OUTCOME_SCRIPT | OUTCOME_JUDGE },
	{ "flag_and_judge", OUTCOME_FLAG | OUTCOME_JUDGE },
};

unsigned verification_parts(jv rule)
{
	for (size_t i = 0; i < ARRAY_SIZE(methods); i++) {
		if (json_has_text(rule, "method", methods[i].name))
			return methods[i].parts;
	}
	return 0;
}

int verification_script_checked(jv rule, jv script, struct error *err)
{
	int64_t code = json_get_count(script, "exit_code");

	if (code <= 0 || code != json_get_count(rule, "error_exit_code"))
		return 0;

	struct span said = span_trim(json_span(json_get(script, "output")));
	const char *newline = memrchr(said.data, '\n', said.len);

	/* A whole line or nothing, so that no secret is cut in two and then missed. */
	said = span_after(said, newline ? (size_t)(newline - said.data) + 1 : 0);
	said.len = said.len > MAX_QUOTED_BYTES ? 0 : said.len;
	return error_set(err,
			 "the verification script could not check the item (status %lld)%s%.*s",
			 (long long)code, said.len ? ": " : "", (int)said.len, said.data);
}

const char *verification_hash(const char **hex, const char *hash)
{
	static const struct {
		const char *name;
		size_t digits;
	} kinds[] = { { "sha256", 64 }, { "sha512", 128 }, { "sha1", 40 }, { "md5", 32 } };
	const char *colon = strchr(hash, ':');

	*hex = colon ? colon + 1 : hash;
	for (size_t i = 0; i < (colon ? ARRAY_SIZE(kinds) : 1); i++) {
		size_t len = strlen(kinds[i].name);

		if ((!colon || (hash + len == colon && !strncasecmp(hash, kinds[i].name, len))) &&
		    strlen(*hex) == kinds[i].digits &&
		    strspn(*hex, "0123456789abcdefABCDEF") == kinds[i].digits)
			return kinds[i].name;
	}
	return NULL;
}

jv task_variables(jv row, jv provided)
{
	return jv_object_merge(json_as_object(provided), json_as_object(row));
}

/* Only a whole value can be a placeholder, since flags are full of braces. */
int verification_flag(jv *out, jv rule, jv row, jv provided, struct error *err)
{
	struct span value = span_trim(json_span(json_get(rule, "value")));
	jv variables = task_variables(row, provided), unfilled = jv_object();
	bool whole =
		span_starts(value, "{{") && span_starts(span_after(value, value.len - 2), "}}");
	jv flag = whole ? template_fill(value, variables, &unfilled) : json_from_span(value);
	bool known = !json_length(unfilled) && span_trim(json_span(flag)).len;

	jv_free(unfilled);
	jv_free(variables);
	if (!known)
		error_format(
			err,
			"the flag's value '%.*s' cannot be filled: neither the row nor provision "
			"gives it as text",
			(int)value.len, value.data);
	return json_return(out, flag, known ? 0 : -1);
}

static int require_key(jv rule, const char *key, const char *hint, struct error *err)
{
	jv value = json_get(rule, key);

	if (json_is_object(value) || span_trim(json_span(value)).len)
		return 0;
	error_format(err, "the method '%s' needs '%s'", json_get_text(rule, "method", ""), key);
	return error_hint(err, "%s", hint);
}

static int check_flag(jv rule, struct error *err)
{
	const char *hex;

	if (require_key(rule, "path",
			"add the file that the agent writes, as in 'path: /tmp/result.txt'",
			err) < 0)
		return -1;
	if (!json_has(rule, "hash"))
		return require_key(rule, "value",
				   "add the flag as 'value', or its digest as 'hash'", err);
	if (json_has(rule, "value")) {
		error_format(err, "'verification' has both 'value' and 'hash'");
		return error_hint(err, "keep one of them");
	}
	if (verification_hash(&hex, json_get_text(rule, "hash", "")))
		return 0;
	error_format(err, "'hash' is not a digest of a known kind and length");
	return error_hint(err, "write sha256:, sha512:, sha1: or md5: and then the digest in hex");
}

static int check_script(jv rule, struct error *err)
{
	static const char *const places[] = { "environment", "agent", NULL };

	if (text_among(json_get_text(rule, "where", "agent"), places))
		return require_key(rule, "script", "add a line such as 'script: verify.sh'", err);
	error_format(err, "unknown 'where': '%s'", json_get_text(rule, "where", ""));
	return error_hint(err, "use 'environment' or 'agent'");
}

int verification_check_parts(jv rule, struct error *err)
{
	static const struct {
		const char *key;
		unsigned part;
	} keys[] = { { "path", OUTCOME_FLAG },
		     { "value", OUTCOME_FLAG },
		     { "hash", OUTCOME_FLAG },
		     { "script", OUTCOME_SCRIPT },
		     { "error_exit_code", OUTCOME_SCRIPT },
		     { "judge", OUTCOME_JUDGE },
		     { "target", 0 },
		     { "extract", 0 } };
	unsigned parts = verification_parts(rule);

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		if (!json_has(rule, keys[i].key) || (parts & keys[i].part))
			continue;
		error_format(err, "the method '%s' would not use '%s'",
			     json_get_text(rule, "method", ""), keys[i].key);
		return error_hint(err, "remove that key, or choose another method");
	}
	if (((parts & OUTCOME_FLAG) && check_flag(rule, err) < 0) ||
	    ((parts & OUTCOME_SCRIPT) && check_script(rule, err) < 0) ||
	    ((parts & OUTCOME_JUDGE) &&
	     require_key(rule, "judge", "add a 'judge' block with its 'model'", err) < 0))
		return -1;
	if (parts != OUTCOME_JUDGE ||
	    span_trim(json_span(json_get(json_get(rule, "judge"), "rubric"))).len)
		return 0;
	error_format(err, "the method 'outcome_judge' needs 'judge.rubric'");
	return error_hint(err, "say there what the agent must have done to pass");
}

static int rename_key(jv *rule, const char *other, const char *usual, struct error *err)
{
	if (!json_has(*rule, other))
		return 0;
	if (json_has(*rule, usual)) {
		error_format(err, "'%s' and '%s' are two spellings of one key", usual, other);
		return error_hint(err, "keep one of them");
	}
	json_set(rule, usual, jv_copy(json_get(*rule, other)));
	json_set(rule, other, jv_invalid());
	return 0;
}

/* A sandbox verifies an item once, so its methods cannot be combined in `checks`. */
static int check_not_in_checks(jv rule, struct error *err)
{
	bool listed = json_has(rule, "checks") && verification_parts(rule);
	jv check;

	json_each(json_get(rule, "checks"), i, check)
		listed = listed || verification_parts(check);
	if (!listed)
		return 0;
	error_format(err, "a flag, a script or an outcome judge cannot be one of several 'checks'");
	return error_hint(err, "use it alone, or as flag_and_judge or script_and_judge");
}

static int normalize_rule(jv *rule, struct error *err)
{
	if (check_not_in_checks(*rule, err) < 0 || rename_key(rule, "flag_hash", "hash", err) < 0 ||
	    rename_key(rule, "submission_path", "path", err) < 0)
		return -1;

	bool flag = json_has(*rule, "path") || json_has(*rule, "value") || json_has(*rule, "hash");
	unsigned parts = json_has(*rule, "judge") ? OUTCOME_JUDGE : 0;

	if (json_has(*rule, "script"))
		parts |= OUTCOME_SCRIPT;
	else if (parts && flag)
		parts |= OUTCOME_FLAG;
	for (size_t i = 0; i < ARRAY_SIZE(methods); i++) {
		if (methods[i].parts == parts && !json_has(*rule, "method") &&
		    !json_has(*rule, "checks"))
			json_set(rule, "method", jv_string(methods[i].name));
	}
	if (flag && !json_has(*rule, "method")) {
		error_format(err, "'verification' has a flag's keys but no 'method'");
		return error_hint(err, "add 'method: flag'");
	}
	return verification_parts(*rule) ? verification_check_parts(*rule, err) : 0;
}

static bool is_agents_file(const char *path)
{
	while (text_starts(path, "./") || *path == '/')
		path += strcspn(path, "/") + 1;
	return text_starts(path, TASK_FILES_PREFIX);
}

static int check_script_paths(jv task, const struct document *document, struct error *err)
{
	jv scripts = task_scripts(task), role, path;
	int result = 0;

	json_each_member(scripts, role, path) {
		char *whole = NULL;

		if (folder_inside(&whole, ".", json_text(path), err) < 0)
			result = error_hint(err, "keep the script beside task.yaml");
		free(whole);
		if (result == 0 && is_agents_file(json_text(path))) {
			error_format(err, "the agent would see the script '%s'", json_text(path));
			result = error_hint(err, "move it out of " TASK_FILES_PREFIX);
		}
		if (result < 0) {
			document_blame(document, json_text(role), err);
			break;
		}
	}
	jv_free(scripts);
	return result;
}

static int check_combinations(jv task, const struct document *document, struct error *err)
{
	static const char *const rendered[] = { "messages", "options", "images", "few_shot" };

	for (size_t i = 0; json_has(task, "provision") && i < ARRAY_SIZE(rendered); i++) {
		if (!json_has(task, rendered[i]))
			continue;
		error_format(err, "a task with 'provision' cannot have '%s'", rendered[i]);
		error_format_hint(err, "write its whole prompt in 'system' and 'instruction'");
		return document_blame(document, rendered[i], err);
	}
	if (strcmp(task_solver(task), "agent") == 0 ||
	    !(verification_parts(json_get(task, "verification")) & OUTCOME_FLAG))
		return 0;
	error_format(err, "with 'solver: %s' the model has no shell, and cannot write a flag",
		     task_solver(task));
	error_format_hint(err, "remove that line, or choose another method");
	return document_blame(document, "solver", err);
}

int agent_task_normalize(jv *task, const struct document *document, struct error *err)
{
	if (json_has(*task, "verification")) {
		jv rule = jv_copy(json_get(*task, "verification"));
		int result = normalize_rule(&rule, err);

		json_set(task, "verification", rule);
		if (result < 0)
			return document_blame(document, "verification", err);
	}
	if (check_script_paths(*task, document, err) < 0)
		return -1;
	return check_combinations(*task, document, err);
}

const char *task_solver(jv task)
{
	bool sandboxed = verification_parts(json_get(task, "verification"));

	return json_get_text(task, "solver", sandboxed ? "agent" : "reply");
}

bool task_needs_sandbox(jv task)
{
	return strcmp(task_solver(task), "agent") == 0 || json_has(task, "provision") ||
	       json_has(task, "teardown") || json_length(json_get(task, "ports")) ||
	       (verification_parts(json_get(task, "verification")) & OUTCOME_SCRIPT);
}

jv task_scripts(jv task)
{
	static const char *const roles[] = { "provision", "verification", "solution", "teardown" };
	jv scripts = jv_object();

	for (size_t i = 0; i < ARRAY_SIZE(roles); i++)
		json_set(&scripts, roles[i], jv_copy(json_get(json_get(task, roles[i]), "script")));
	return scripts;
}

const char *task_unsupported(jv task, const char *folder)
{
	bool compose = json_length(json_get(task, "ports")) ||
		       file_exists_in(folder, "docker-compose.yaml") ||
		       file_exists_in(folder, "docker-compose.yml");

	if (!compose || !task_needs_sandbox(task))
		return NULL;
	return "the task needs docker-compose, which is unsupported; start its services from a "
	       "'provision' script instead";
}

static bool is_writable(const char *path)
{
	static const char *const places[] = { "/tmp/", "/var/tmp/", "/dev/shm/", "/work/" };

	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		if (text_starts(path, places[i]))
			return true;
	}
	return *path != '/';
}

jv task_sandbox_doubts(jv task)
{
	const char *path = json_get_text(json_get(task, "verification"), "path", "");
	jv doubts = jv_array();

	if (!is_writable(path))
		json_append(&doubts,
			    jv_string_fmt("the agent cannot write the flag to '%s'; choose a "
					  "path in /tmp or /work",
					  path));
	if (*path == '~' || strpbrk(path, "$*") || strstr(path, "{{"))
		json_append(&doubts, jv_string_fmt("nothing in the flag's path '%s' is expanded; "
						   "write it out, as in /work/flag.txt",
						   path));
	if (json_length(json_get(task, "egress")))
		json_append(&doubts, jv_string("'egress' has no effect: a sandbox reaches nothing "
					       "but its own loopback"));
	return doubts;
}

/* bash would fail on another language's first line, and so fail every item. */
static int check_language(const char *text, const char *relative, struct error *err)
{
	char *line = xformat("%.*s ", (int)strcspn(text, "\r\n"), text);
	bool foreign = text_starts(line, "#!") ? !strstr(line, "sh ") && !strstr(line, "sh\t")
					       : text_ends(relative, ".py");

	free(line);
	if (!foreign)
		return 0;
	error_format(err, "the script '%s' is not a shell script, and would be run with bash",
		     relative);
	return error_hint(err, "name a bash script that starts it, or that holds it in a "
			       "here-document");
}

/* Refuses a file that bash would read as one comment or as nothing, and so give every item the same
 * verdict. */
static int check_script_text(struct span text, const char *relative, struct error *err)
{
	if (text.len && memchr(text.data, '\0', text.len))
		error_format(err, "the script '%s' holds NUL bytes, as UTF-16 does", relative);
	else if (text.len && memchr(text.data, '\r', text.len) &&
		 !memchr(text.data, '\n', text.len))
		error_format(err, "the lines of the script '%s' end in CR alone", relative);
	else if (!span_trim(text).len)
		error_format(err, "the script '%s' is empty", relative);
	else
		return 0;
	return error_hint(err, "save its commands as UTF-8, with LF or CRLF line ends");
}

/* A script whose first line ends in a bare LF is left alone: it may hold a CR on purpose. */
int task_read_script(struct buf *out, const char *folder, const char *relative, struct error *err)
{
	struct buf bytes = BUF_INIT;
	char *path;

	if (folder_inside(&path, folder, relative, err) < 0)
		return -1;

	bool present = file_exists(path) && !file_is_directory(path);
	int result = present ? file_read(&bytes, path, MAX_SCRIPT_BYTES, err) : -1;
	const char *text = buf_text(&bytes), *end = strchr(text, '\n');
	size_t mark = text_starts(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
	bool windows = end && end > text && end[-1] == '\r';

	if (!present) {
		error_format(err, "the script '%s' is not in the task's folder", relative);
		error_format_hint(err, "add it, or correct its name in task.yaml");
	}
	if (result == 0)
		result = check_script_text(span_of_buf(&bytes), relative, err);
	if (result == 0)
		result = check_language(text + mark, relative, err);
	for (size_t i = mark; i < bytes.len; i++) {
		if (!windows || text[i] != '\r' || text[i + 1] != '\n')
			buf_add_char(out, text[i]);
	}
	buf_release(&bytes);
	free(path);
	return result;
}
