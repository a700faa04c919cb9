/* Sets as files: init, push and pull. */
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/writer.h"
#include "spec/task.h"
#include "spec/task_set.h"
#include "store/describe.h"
#include "task/verbs.h"
#include "task_set/verbs.h"

static struct {
	const char *path, *name;
	bool force, with_members, publish, unpublish;
} how;

/* The path itself if it names a file, or else the task-set.yaml in it. The caller frees it. */
static char *file_at(const char *path)
{
	if (!path)
		return xstrdup(TASK_SET_FILE);
	if (!file_is_directory(path) &&
	    (file_exists(path) || text_ends(path, ".yaml") || text_ends(path, ".yml")))
		return xstrdup(path);
	return path_join(path, TASK_SET_FILE);
}

static int make_room(const char *file, bool force, struct error *err)
{
	if (file_exists(file) && !force) {
		error_format(err, "'%s' is there already", file);
		return error_hint(err, "pass --force to replace it, or name another path");
	}

	char *directory = path_directory(file);
	int result = directory_make(directory, err);

	free(directory);
	return result;
}

int task_set_load(jv *out, const char *path, struct error *err)
{
	struct buf text = BUF_INIT;
	int result = file_read(&text, path, MAX_YAML_BYTES, err);

	if (result == 0)
		result = task_set_parse(out, span_of_buf(&text), path, true, err);
	buf_release(&text);
	return result;
}

const struct cli_option task_set_init_options[] = {
	{ CLI_SETS("path", CLI_TEXT, how.path, "PATH", "the file to write, or its directory (.)") },
	{ CLI_SETS("force", CLI_FLAG, how.force, NULL, "replace a file that is there") },
	CLI_END,
};

int cmd_task_set_init(struct verb *verb, char **args, struct error *err)
{
	static const char rest[] = "description: What this suite measures\n"
				   "tags: []\n"
				   "\n"
				   "# Each member is ORG/TASK, for the highest version that you "
				   "can see, or ORG/TASK@VERSION.\n"
				   "members:\n"
				   "  - " CATALOGUE_ORG "/arithmetic\n"
				   "  # - my-org/my-task@1.0.0\n"
				   "  # - task_name: my-org/another-task\n"
				   "  #   notes: Why it is in the set\n";
	char *file = file_at(how.path), *text = xformat("name: '%s'\n%s", args[0], rest);
	bool failed = name_check("task set name", args[0], err) < 0 ||
		      make_room(file, how.force, err) < 0 ||
		      writer_save(file, span_of(text), false, err) < 0;

	if (!failed)
		verb_say(verb, "Wrote %s. List the members there, then: assay task-set push %s",
			 file, file);
	free(text);
	free(file);
	return failed ? -1 : 0;
}

/* Where a member's task lies beside the set's file; NULL if it does not. The caller frees it. */
static char *member_folder(const char *directory, const struct ref *ref)
{
	char *exact = xformat("%s/%s/%s@%s", directory, ref->org, ref->name, ref->version);

	if (!file_exists_in(exact, TASK_FILE))
		*strrchr(exact, '@') = '\0';
	if (file_exists_in(exact, TASK_FILE))
		return exact;
	free(exact);
	return NULL;
}

/* Pushes the member's task if it lies beside the file, and then names it in the caller's org. */
static int push_member(jv *member, struct verb *verb, const char *directory, struct error *err)
{
	jv task = jv_invalid(), pushed;
	struct ref ref;

	if (ref_parse(&ref, json_get_text(*member, "ref", ""), err) < 0)
		return -1;

	char *folder = member_folder(directory, &ref);

	if (!folder)
		return 0;

	int result = task_check_for_push(&task, folder, true, err);
	const char *version = json_get_text(task, "version", "");

	if (result == 0 && *ref.version && strcmp(ref.version, version) != 0) {
		error_format(err, "the set has %s, but '%s' holds version %s",
			     json_get_text(*member, "ref", ""), folder, version);
		result = error_hint(err, "make the two agree");
	}
	if (result == 0 &&
	    (result = task_push_folder(&pushed, verb, ref.name, version, folder, err)) == 0) {
		json_set(member, "ref",
			 jv_string_fmt("%s/%s%s%s", registry_org(verb->registry), ref.name,
				       *ref.version ? "@" : "", ref.version));
		verb->kind = REGISTRY_TASK;
		result = verb_report_push(verb, pushed, false, err);
		verb->kind = REGISTRY_SET;
	}
	jv_free(task);
	free(folder);
	return result;
}

static int push_members(jv *set, struct verb *verb, const char *file, struct error *err)
{
	char *directory = path_directory(file);
	jv members = jv_array(), origins = jv_object(), given;
	int result = 0;

	json_each(json_get(*set, "members"), i, given) {
		jv member = jv_copy(given);

		if (result == 0)
			result = push_member(&member, verb, directory, err);

		const char *now = json_get_text(member, "ref", "");

		if (result == 0 && json_has(origins, now)) {
			error_format(err, "the members '%s' and '%s' would both become '%s'",
				     json_get_text(origins, now, ""),
				     json_get_text(given, "ref", ""), now);
			result = error_hint(err, "rename one, with its folder");
		}
		json_set(&origins, now, jv_copy(json_get(given, "ref")));
		json_append(&members, member);
	}
	json_set(set, "members", members);
	jv_free(origins);
	json_replace(&verb->value, jv_invalid());
	free(directory);
	return result;
}

static int push_file(struct verb *verb, jv *set, const char *file, struct error *err)
{
	jv pushed, hidden;

	if (how.publish && how.unpublish)
		return error_set(err, "--public cannot be used with --no-public");
	if (task_set_load(set, file, err) < 0 ||
	    (how.name && name_check("task set name", how.name, err) < 0) ||
	    verb_open(verb, err) < 0 ||
	    (how.with_members && push_members(set, verb, file, err) < 0))
		return -1;
	if (how.name)
		json_set(set, "name", jv_string(how.name));

	const char *name = json_get_text(*set, "name", "");

	/* It is hidden first, so that the new members never reach assay/public. */
	if (how.unpublish &&
	    registry_get_own(&hidden, verb->registry, REGISTRY_SET, name, ERROR_IGNORED) == 0) {
		bool is_public = json_is_true(json_get(hidden, "is_public"));

		json_replace(&hidden, jv_invalid());
		if (is_public && verb_set_public(&hidden, verb, name, false, err) < 0)
			return -1;
		jv_free(hidden);
	}
	if (registry_save_set(&pushed, verb->registry, *set, NULL, verb->reason, err) < 0)
		return -1;
	return verb_report_push(verb, pushed, how.publish, err);
}

const struct cli_option task_set_push_options[] = {
	{ CLI_SETS("name", CLI_TEXT, how.name, "NAME", "push it under this name") },
	{ CLI_SETS("public", CLI_FLAG, how.publish, NULL, "publish it too"), .alias = "publish" },
	{ CLI_SETS("no-public", CLI_FLAG, how.unpublish, NULL, "unpublish it too") },
	{ CLI_SETS("with-members", CLI_FLAG, how.with_members, NULL,
		   "first push the tasks in ORG/NAME beside the file, as your org's") },
	CLI_END,
};

int cmd_task_set_push(struct verb *verb, char **args, struct error *err)
{
	char *file = args[0] && !file_exists(args[0]) ? xstrdup(args[0]) : file_at(args[0]);
	jv set = jv_invalid();
	int result = push_file(verb, &set, file, err);

	jv_free(set);
	free(file);
	return result;
}

/* Writes a member to the folder ORG/NAME, and notes its version in *taken. A second version of the
 * same task goes to ORG/NAME@VERSION. */
static int pull_member(jv *taken, struct verb *verb, jv member, const char *directory,
		       struct error *err)
{
	const char *name = json_get_text(member, "task_name", "");
	const char *version = json_get_text(member, "version", "");
	const char *there = json_get_text(*taken, name, NULL);

	if (there && strcmp(there, version) == 0)
		return 0;

	char *exact = xformat("%s@%s", name, version);
	char *folder = path_join(directory, there ? exact : name);
	jv entry = jv_invalid();
	int result = -1;

	if (registry_get(&entry, verb->registry, REGISTRY_TASK, exact, err) == 0 &&
	    task_pull_entry(verb, entry, folder, how.force, err) == 0) {
		verb_say(verb, "Pulled %s into %s", exact, folder);
		if (!there)
			json_set(taken, name, jv_string(version));
		result = 0;
	}
	jv_free(entry);
	free(folder);
	free(exact);
	return result;
}

static int pull_members(struct verb *verb, jv shown, const char *file, struct error *err)
{
	char *directory = path_directory(file);
	jv taken = jv_object(), member;
	int result = 0;

	/* Members without a version go first, so that they get the folder ORG/NAME. */
	for (int pinned = 0; pinned < 2; pinned++) {
		json_each(json_get(shown, "members"), i, member) {
			if (result < 0 || pinned != json_has(member, "task_version_pinned"))
				continue;
			if (json_has(member, "version"))
				result = pull_member(&taken, verb, member, directory, err);
			else
				warning("%s is not found, so it has no folder",
					json_get_text(member, "ref", ""));
		}
	}
	jv_free(taken);
	free(directory);
	return result;
}

const struct cli_option task_set_pull_options[] = {
	{ CLI_SETS("force", CLI_FLAG, how.force, NULL, "replace what is there") },
	{ CLI_SETS("with-members", CLI_FLAG, how.with_members, NULL,
		   "also write its tasks, to ORG/NAME beside the file") },
	CLI_END,
};

int cmd_task_set_pull(struct verb *verb, char **args, struct error *err)
{
	if (verb_find(verb, args[0], err) < 0)
		return -1;

	jv entry = verb->entry;
	const char *fallback = how.with_members ? json_get_text(entry, "name", "") : NULL;
	char *file = file_at(args[1] ? args[1] : fallback);
	jv set = jv_invalid(), shown = jv_invalid();
	struct buf text = BUF_INIT;
	int result = -1;

	if (describe_stored_set(&set, verb->registry, entry, err) == 0 &&
	    describe_set(&shown, verb->registry, entry, err) == 0 &&
	    make_room(file, how.force, err) == 0 &&
	    (!how.with_members || pull_members(verb, shown, file, err) == 0)) {
		task_set_print(&text, set);
		result = writer_save(file, span_of_buf(&text), false, err);
	}
	if (result == 0) {
		verb_say(verb, "Pulled %s into %s", json_get_text(entry, "ref", ""), file);
		verb->value = json_with(shown, "path", jv_string(file));
	}
	buf_release(&text);
	jv_free(shown);
	jv_free(set);
	free(file);
	return result;
}
