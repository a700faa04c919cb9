#include "job/leaks.h"

#include <stdlib.h>

#include "spec/credentials.h"
#include "spec/folder.h"

static int check_file(void *task, const char *relative, const char *path, bool executable,
		      struct error *err)
{
	const char *variable = credentials_in_file(path);

	(void)executable;
	return variable ? credentials_refuse(err, variable, "'%s' of the task '%s'", relative,
					     (const char *)task)
			: 0;
}

static int check_tasks(jv tasks, struct error *err)
{
	int result = 0;
	jv task;

	json_each(tasks, i, task) {
		char *folder = NULL;

		if (result == 0 &&
		    (result = folder_cached(&folder, json_get_text(task, "digest", ""), err)) == 0)
			result = folder_each(folder, check_file,
					     (void *)json_get_text(task, "name", ""), err);
		free(folder);
	}
	return result;
}

static int check_items(struct spool *items, struct error *err)
{
	struct span line;

	for (int64_t index = 0; index < spool_end(items); index++) {
		if (!spool_has(items, index))
			continue;
		if (spool_line(&line, items, index, err) < 0)
			return -1;

		const char *variable = credentials_in(line);

		if (variable)
			return credentials_refuse(err, variable, "item %lld", (long long)index);
	}
	return 0;
}

static int check_settings(const struct item_set *item_set, struct error *err)
{
	jv about = item_set_describe(item_set), text = json_printed(about, JSON_COMPACT);
	const char *variable = credentials_in(json_span(text));

	jv_free(text);
	jv_free(about);
	return variable ? credentials_refuse(err, variable, "one of the evaluation's settings") : 0;
}

int leaks_check(const struct item_set *item_set, bool has_begun, struct error *err)
{
	credentials_load(json_get(item_set->evaluation, "secrets"));
	if (credentials_are_none() ||
	    (check_tasks(item_set->tasks, err) == 0 && check_settings(item_set, err) == 0 &&
	     check_items(item_set->items, err) == 0))
		return 0;
	if (!has_begun || err->system_code != ERROR_HOLDS_SECRET)
		return -1;
	warning("%s, so this run cannot be recorded. Once it is finished, 'assay evaluation "
		"rescore DIR --task TASK' records its replies with the task as it is then",
		err->message);
	return 0;
}
