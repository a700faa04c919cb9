/* Tasks from folders into the registry. */
#include <string.h>

#include "check/validate.h"
#include "spec/credentials.h"
#include "spec/folder.h"
#include "spec/task.h"
#include "spec/task_check.h"
#include "stage/task_files.h"
#include "task/verbs.h"

static struct {
	const char *name;
	bool publish, skip_upload, skip_validate;
	bool always_list; /* --json prints a list even for one task */
} how;

const struct cli_option task_push_options[] = {
	{ CLI_SETS("name", CLI_TEXT, how.name, "NAME", "push it under this name") },
	{ CLI_SETS("public", CLI_FLAG, how.publish, NULL, "then publish it"), .alias = "publish" },
	{ CLI_SETS("skip-upload", CLI_FLAG, how.skip_upload, NULL, "only check it; push nothing") },
	{ CLI_SETS("skip-validate", CLI_FLAG, how.skip_validate, NULL,
		   "check no more than that its " TASK_FILE " can be read") },
	{ .name = "force", .type = CLI_UNUSED, .help = "changes nothing: a version never changes" },
	{ .name = "workers", .type = CLI_UNUSED, .value = "N" },
	CLI_END,
};

static int check_thoroughly(jv *task, const char *folder, struct error *err)
{
	jv findings = task_load_findings(task, folder), finding;
	int from_reading = json_length(findings), result = 0;

	/* task_findings also gives advice to authors; a push heeds only its errors. */
	if (jv_is_valid(*task))
		findings = jv_array_concat(findings, task_findings(*task, folder));
	json_each(findings, i, finding) {
		const char *level = json_get_text(finding, "level", "");
		const char *message = json_get_text(finding, "message", "");

		if (strcmp(level, "warning") == 0 && i < from_reading) {
			warning("%s", message);
		} else if (strcmp(level, "error") == 0 && result == 0) {
			error_format(err, "%s%s%s", i < from_reading ? "" : folder,
				     i < from_reading ? "" : ": ", message);
			result = error_hint(err, "%s", json_get_text(finding, "hint", ""));
		}
	}
	jv_free(findings);
	return result;
}

static int refuse_secret(void *context, const char *relative, const char *path, bool executable,
			 struct error *err)
{
	const char *variable = credentials_in_file(path);

	(void)context, (void)relative, (void)executable;
	return variable ? credentials_refuse(err, variable, "'%s'", path) : 0;
}

int task_check_for_push(jv *out, const char *folder, bool thorough, struct error *err)
{
	jv task = jv_invalid();
	struct task_files files;

	/* Symbolic links are checked first, since task.yaml itself may be one. */
	if (task_files_select(&files, folder, err) < 0)
		return -1;

	int result = folder_each_except(folder, files.omitted, refuse_secret, NULL, err);

	task_files_release(&files);
	if (result < 0 || task_load(&task, folder, folder, false, err) < 0)
		return -1;
	result = validate_self_contained(task, folder, err);

	if (result == 0 && thorough) {
		jv_free(task);
		result = check_thoroughly(&task, folder, err);
	}
	return json_return(out, task, result);
}

/* Adds {path, name, version} for each task at or below the path. */
static int plan(jv *plans, const char *path, struct error *err)
{
	jv folders, folder, task;
	int result = 0;

	if (validate_find(&folders, path, err) < 0)
		return -1;
	json_each(folders, i, folder) {
		result = task_check_for_push(&task, json_text(folder), !how.skip_validate, err);
		if (result < 0)
			break;

		jv planned = JSON_PICK(task, "name", "version");

		json_set(&planned, "path", jv_copy(folder));
		if (how.name)
			json_set(&planned, "name", jv_string(how.name));
		json_append(plans, planned);
		jv_free(task);
	}
	jv_free(folders);
	return result;
}

static void report_files(const struct task_files *files, const char *folder)
{
	struct buf list = BUF_INIT;

	task_files_list(&list, files->borrowed, folder);
	if (list.len)
		warning("the task uses these files, so whoever can read it can read them:%s",
			list.data);
	buf_truncate(&list, 0);
	buf_add_text(&list, "these files are left out:");
	task_files_list(&list, files->omitted, folder);
	if (json_length(files->omitted))
		cli_note(list.data);
	buf_release(&list);
}

int task_push_folder(jv *out, struct verb *verb, const char *name, const char *version,
		     const char *folder, struct error *err)
{
	struct task_files files;

	if (task_files_select(&files, folder, err) < 0)
		return -1;
	report_files(&files, folder);

	int result = registry_push(out, verb->registry, REGISTRY_TASK, name, version, folder,
				   files.omitted, verb->reason, err);

	task_files_release(&files);
	return result;
}

static int push_one(struct verb *verb, jv planned, struct error *err)
{
	const char *name = json_get_text(planned, "name", "");
	const char *version = json_get_text(planned, "version", "");
	jv pushed;

	if (how.skip_upload) {
		verb_say(verb, "Checked %s@%s, and pushed nothing", name, version);
		json_replace(&verb->value, jv_copy(planned));
		return 0;
	}
	if (task_push_folder(&pushed, verb, name, version, json_get_text(planned, "path", ""),
			     err) < 0)
		return -1;
	return verb_report_push(verb, pushed, how.publish, err);
}

/* Every task is checked before the first is pushed. */
int cmd_task_push(struct verb *verb, char **paths, struct error *err)
{
	jv plans = jv_array(), results = jv_array(), planned;
	int result = how.name ? name_check("task name", how.name, err) : 0;

	for (; result == 0 && *paths; paths++)
		result = plan(&plans, *paths, err);
	if (result == 0 && how.name && json_length(plans) > 1)
		result = error_set(err, "--name is for one task, and there are %d",
				   json_length(plans));
	if (result == 0)
		result = verb_open(verb, err);
	json_each(plans, i, planned) {
		if (result == 0 && (result = push_one(verb, planned, err)) == 0)
			json_append(&results, jv_copy(verb->value));
	}
	if (json_length(results) && (how.always_list || json_length(plans) > 1))
		json_replace(&verb->value, jv_copy(results));
	jv_free(results);
	jv_free(plans);
	return result;
}

int cmd_task_sync(struct verb *verb, char **paths, struct error *err)
{
	how.always_list = true;
	return cmd_task_push(verb, paths, err);
}
