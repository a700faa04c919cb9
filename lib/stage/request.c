#include "stage/request.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "spec/credentials.h"
#include "spec/player.h"
#include "spec/ref.h"
#include "spec/task.h"

jv request_tasks(const struct request *request)
{
	jv listed = json_get(request->manifest.keys, "task_names");

	if (json_length(request->tasks))
		return request->tasks;
	return json_length(listed) ? listed : jv_invalid();
}

const char *request_task_set(const struct request *request)
{
	return request->task_set ? request->task_set
				 : json_get_text(request->manifest.keys, "task_set", NULL);
}

static int check_set_alone(const struct request *request, struct error *err)
{
	const char *in_file = json_get_text(request->manifest.keys, "tasks_key", NULL), *other;

	if (!request_task_set(request))
		return 0;
	if (json_length(request->tasks))
		other = "--task";
	else if (request->dataset)
		other = "--dataset";
	else if (in_file)
		other = in_file;
	else if (json_given(json_get(request->manifest.keys, "dataset")))
		other = "dataset";
	else
		return 0;
	error_format(err, "'%s' cannot be used with '%s'",
		     request->task_set ? "--task-set" : "task_set", other);
	error_format_hint(err, "a set says all that runs: keep one of the two");
	if (*other == '-' && request->task_set)
		return -1;
	return document_blame(&request->manifest.document, *other == '-' ? "task_set" : other, err);
}

/* The name of the set, or of the only task; absent if it cannot be told. Resolving will say what is
 * wrong. */
static jv only_task_name(const struct request *request)
{
	const char *text = json_text(json_at(request_tasks(request), 0));
	struct error ignored = ERROR_INIT;
	struct ref ref;
	jv task, name = jv_invalid();

	if (request_task_set(request))
		return jv_string(ref_parse(&ref, request_task_set(request), &ignored) == 0
					 ? ref.name
					 : "task-set");
	if (json_length(request_tasks(request)) != 1)
		return name;
	if (!ref_is_path(text))
		return jv_string(ref_parse(&ref, text, &ignored) == 0 ? ref.name : "task");

	char *path =
		path_from(json_length(request->tasks) ? "." : request->manifest.directory, text);
	char *folder = file_is_directory(path) ? xstrdup(path) : path_directory(path);

	if (task_load(&task, folder, folder, false, &ignored) == 0) {
		name = jv_copy(json_get(task, "name"));
		jv_free(task);
	}
	free(folder);
	free(path);
	return jv_is_valid(name) ? name : jv_string("task");
}

/* Commands take NAME/MODEL and NAME~1, so a name holds neither character. */
int request_check_name(jv name, struct error *err)
{
	struct span text = json_span(name);
	bool valid = span_trim(text).len && text.len <= MAX_NAME_BYTES && !strpbrk(text.data, "/~");

	for (size_t i = 0; i < text.len; i++)
		valid = valid && (uint8_t)text.data[i] >= ' ';
	if (valid || !jv_is_valid(name))
		return 0;
	error_format(err, "'%.120s' cannot name an evaluation", text.data);
	return error_hint(err, "use 1 to %d characters, without '/' and '~'", MAX_NAME_BYTES);
}

int request_load(struct request *request, struct error *err)
{
	request->task_set = json_text(json_at(request->task_sets, 0));
	if (json_length(request->task_sets) > 1) {
		error_format(err,
			     "--task-set is given more than once, and an evaluation runs one set");
		return error_hint(err,
				  "make an evaluation of each, or one set with all their members");
	}
	if (request->file && manifest_load(&request->manifest, request->file, err) < 0)
		return -1;
	request->evaluation = manifest_evaluation(&request->manifest);
	if (check_set_alone(request, err) < 0 || player_apply(&request->evaluation, request->flags,
							      request->manifest.directory, err) < 0)
		return -1;
	/* --secret and a player may name more variables, whose values no task's file may hold. */
	if (json_length(request->evaluation))
		credentials_load(json_get(request->evaluation, "secrets"));
	if (request->name)
		json_set(&request->evaluation, "name", jv_string(request->name));
	else if (!json_given(json_get(request->evaluation, "name")))
		json_set(&request->evaluation, "name", only_task_name(request));
	if (request_check_name(json_get(request->evaluation, "name"), err) < 0)
		return request->name ? -1
				     : document_blame(&request->manifest.document, "name", err);
	return 0;
}

void request_release(struct request *request)
{
	manifest_release(&request->manifest);
	jv_free(request->evaluation);
	jv_free(request->task_sets);
	jv_free(request->tasks);
	jv_free(request->flags);
}
