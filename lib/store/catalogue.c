/* The built-in tasks and sets, as entries of the registry. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/places.h"
#include "spec/task.h"
#include "store/layout.h"

jv catalogue_names(enum registry_kind kind)
{
	const char *suffix = kind == REGISTRY_SET ? SET_SUFFIX : "";
	char *folder = place_in_share(layout_folder(kind));
	jv stems = directory_stems(folder, suffix), names = jv_array(), stem;

	json_each(stems, i, stem) {
		if (!strchr(json_text(stem), '.'))
			json_append(&names, jv_copy(stem));
	}
	jv_free(stems);
	free(folder);
	return names;
}

/* Returns 1 if the folder's task has the version asked for, if any, and fills that in. */
static int match_version(struct ref *ref, const char *folder, struct error *err)
{
	jv task;

	if (task_load(&task, folder, folder, false, err) < 0)
		return -1;

	const char *version = json_get_text(task, "version", "");
	bool matches = !*ref->version || strcmp(ref->version, version) == 0;

	snprintf(ref->version, sizeof(ref->version), "%s", version);
	jv_free(task);
	return matches;
}

int catalogue_find(jv *out, enum registry_kind kind, const struct ref *ref, struct error *err)
{
	char *name = xformat("%s/%s%s", layout_folder(kind), ref->name,
			     kind == REGISTRY_SET ? SET_SUFFIX : "");
	char *path = place_in_share(name);
	struct ref found = *ref;
	int got = kind != REGISTRY_DATASET && file_exists(path);

	if (got && kind == REGISTRY_TASK)
		got = match_version(&found, path, err);
	if (got > 0) {
		*out = registry_entry(&found, true, "catalogue");
		json_set(out, "path", jv_string(path));
	}
	free(path);
	free(name);
	return got;
}
