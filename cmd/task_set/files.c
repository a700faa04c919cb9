/* Sets as files: init, push and pull. */
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/writer.h"
#include "run/run.h"
#include "spec/task.h"
#include "spec/task_set.h"
#include "store/describe.h"
#include "task/verbs.h"
#include "task_set/verbs.h"

struct filing {
	const char *path, *name;
	bool force, with_members, publish, unpublish;
};

/* The file that a path means, which is the one in it if it is no YAML file. The caller frees it. */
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

int cli_task_set_load(jv *out, const char *path, struct error *err)
{
	struct buf text = BUF_INIT;
	int result = file_read(&text, path, MAX_YAML_BYTES, err);

	if (result == 0)
		result = task_set_parse(out, span_of_buf(&text), path, true, err);
	buf_release(&text);
	return result;
}

int cli_task_set_init(int argc, char **argv)
{
	static const struct cli_command command = { "task-set init", "NAME [options]",
						    "Write a " TASK_SET_FILE " to start from.", 1,
						    1 };
	static const struct cli_option options[] = {
		{ CLI_OPTION("path", CLI_TEXT, struct filing, path, "PATH",
			     "the file to write, or its directory (.)") },
		{ CLI_OPTION("force", CLI_FLAG, struct filing, force, NULL,
			     "replace a file that is there") },
		CLI_END,
	};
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
	struct cli_registry use = { .kind = REGISTRY_SET };
	struct filing how = { .path = NULL };
	const struct cli_group groups[] = { { options, &how }, { .options = NULL } };
	struct error err;

	cli_parse(argc, argv, &command, groups);

	char *file = file_at(how.path), *text = xformat("name: '%s'\n%s", argv[0], rest);
	bool failed = name_check("task set name", argv[0], &err) < 0 ||
		      make_room(file, how.force, &err) < 0 ||
		      writer_save(file, span_of(text), false, &err) < 0;

	if (!failed)
		cli_registry_say(&use,
				 "Wrote %s. List the members there, then: assay task-set push %s",
				 file, file);
	free(text);
	free(file);
	return cli_registry_finish(&use, failed ? -1 : 0, &err);
}

/* Where a member's task lies beside the set's file; NULL if it does not. The caller frees it. */
static char *member_folder(const char *directory, const struct ref *ref)
{
	char *exact = xformat("%s/%s/%s@%s", directory, ref->org, ref->name, ref->version);

	if (!run_has(exact, TASK_FILE))
		*strrchr(exact, '@') = '\0';
	if (run_has(exact, TASK_FILE))
		return exact;
	free(exact);
	return NULL;
}

/* Pushes the member's task if it lies beside the file, and then names it in the caller's org. */
static int push_member(jv *member, struct cli_registry *use, const char *directory,
		       struct error *err)
{
	jv task = jv_invalid(), pushed;
	struct ref ref;

	if (ref_parse(&ref, json_get_text(*member, "ref", ""), err) < 0)
		return -1;

	char *folder = member_folder(directory, &ref);

	if (!folder)
		return 0;

	int result = cli_task_check(&task, folder, true, err);
	const char *version = json_get_text(task, "version", "");

	if (result == 0 && *ref.version && strcmp(ref.version, version) != 0) {
		error_format(err, "the set has %s, but '%s' holds version %s",
			     json_get_text(*member, "ref", ""), folder, version);
		result = error_hint(err, "make the two agree");
	}
	if (result == 0 &&
	    (result = cli_task_store(&pushed, use, ref.name, version, folder, err)) == 0) {
		json_set(member, "ref",
			 jv_string_fmt("%s/%s%s%s", registry_org(use->registry), ref.name,
				       *ref.version ? "@" : "", ref.version));
		use->kind = REGISTRY_TASK;
		result = cli_registry_pushed(use, pushed, false, err);
		use->kind = REGISTRY_SET;
	}
	jv_free(task);
	free(folder);
	return result;
}

static int push_members(jv *set, struct cli_registry *use, const char *file, struct error *err)
{
	char *directory = path_directory(file);
	jv members = jv_array(), origins = jv_object(), given;
	int result = 0;

	json_each(json_get(*set, "members"), i, given) {
		jv member = jv_copy(given);

		if (result == 0)
			result = push_member(&member, use, directory, err);

		const char *now = json_get_text(member, "ref", "");

		if (result == 0 && json_given(json_get(origins, now))) {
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
	json_replace(&use->value, jv_invalid());
	free(directory);
	return result;
}

static int push(struct cli_registry *use, jv *set, const char *file, const struct filing *how,
		struct error *err)
{
	jv pushed, hidden;

	if (how->publish && how->unpublish)
		return error_set(err, "--public cannot be used with --no-public");
	if (cli_task_set_load(set, file, err) < 0 ||
	    (how->name && name_check("task set name", how->name, err) < 0) ||
	    cli_registry_open(use, err) < 0 ||
	    (how->with_members && push_members(set, use, file, err) < 0))
		return -1;
	if (how->name)
		json_set(set, "name", jv_string(how->name));

	const char *name = json_get_text(*set, "name", "");
	struct error absent;

	/* It is hidden first, so that the new members never reach assay/public. */
	if (how->unpublish &&
	    registry_get_own(&hidden, use->registry, REGISTRY_SET, name, &absent) == 0) {
		bool is_public = json_is_true(json_get(hidden, "is_public"));

		json_replace(&hidden, jv_invalid());
		if (is_public && cli_registry_set_public(&hidden, use, name, false, err) < 0)
			return -1;
		jv_free(hidden);
	}
	if (registry_save_set(&pushed, use->registry, *set, NULL, use->reason, err) < 0)
		return -1;
	return cli_registry_pushed(use, pushed, how->publish, err);
}

int cli_task_set_push(int argc, char **argv)
{
	static const struct cli_command command = { "task-set push", "[PATH] [options]",
						    "Create or replace a set from a " TASK_SET_FILE
						    ". Who can see it stays as it was.",
						    0, 1 };
	static const struct cli_option options[] = {
		{ CLI_OPTION("name", CLI_TEXT, struct filing, name, "NAME",
			     "push it under this name") },
		{ CLI_OPTION("public", CLI_FLAG, struct filing, publish, NULL, "publish it too"),
		  .alias = "publish" },
		{ CLI_OPTION("no-public", CLI_FLAG, struct filing, unpublish, NULL,
			     "unpublish it too") },
		{ CLI_OPTION("with-members", CLI_FLAG, struct filing, with_members, NULL,
			     "first push the tasks in ORG/NAME beside the file, as your org's") },
		CLI_END,
	};
	struct cli_registry use = { .kind = REGISTRY_SET };
	struct filing how = { .path = NULL };
	jv set = jv_invalid();
	struct error err;

	cli_registry_parse(&use, argc, argv, &command, CLI_WRITES, options, &how);

	char *file = argv[0] && !file_exists(argv[0]) ? xstrdup(argv[0]) : file_at(argv[0]);
	int result = push(&use, &set, file, &how, &err);

	jv_free(set);
	free(file);
	return cli_registry_finish(&use, result, &err);
}

/* *taken holds the version in each ORG/NAME. Another one goes to ORG/NAME@VERSION. */
static int pull_member(jv *taken, struct cli_registry *use, jv member, const char *directory,
		       bool force, struct error *err)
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

	if (registry_get(&entry, use->registry, REGISTRY_TASK, exact, err) == 0 &&
	    cli_task_export(use, entry, folder, force, err) == 0) {
		cli_registry_say(use, "Pulled %s into %s", exact, folder);
		if (!there)
			json_set(taken, name, jv_string(version));
		result = 0;
	}
	jv_free(entry);
	free(folder);
	free(exact);
	return result;
}

static int pull_members(struct cli_registry *use, jv shown, const char *file, bool force,
			struct error *err)
{
	char *directory = path_directory(file);
	jv taken = jv_object(), member;
	int result = 0;

	/* Bare members go first, since the folder without a version is theirs. */
	for (int pinned = 0; pinned < 2; pinned++) {
		json_each(json_get(shown, "members"), i, member) {
			if (result < 0 ||
			    pinned != json_given(json_get(member, "task_version_pinned")))
				continue;
			if (json_given(json_get(member, "version")))
				result = pull_member(&taken, use, member, directory, force, err);
			else
				warning("%s is not found, so it has no folder",
					json_get_text(member, "ref", ""));
		}
	}
	jv_free(taken);
	free(directory);
	return result;
}

static int pull(struct cli_registry *use, jv entry, const struct filing *how, struct error *err)
{
	const char *fallback = how->with_members ? json_get_text(entry, "name", "") : NULL;
	char *file = file_at(how->path ? how->path : fallback);
	jv set = jv_invalid(), shown = jv_invalid();
	struct buf text = BUF_INIT;
	int result = -1;

	if (describe_stored_set(&set, use->registry, entry, err) == 0 &&
	    describe_set(&shown, use->registry, entry, err) == 0 &&
	    make_room(file, how->force, err) == 0 &&
	    (!how->with_members || pull_members(use, shown, file, how->force, err) == 0)) {
		task_set_print(&text, set);
		result = writer_save(file, span_of_buf(&text), false, err);
	}
	if (result == 0) {
		cli_registry_say(use, "Pulled %s into %s", json_get_text(entry, "ref", ""), file);
		use->value = jv_object_set(jv_copy(shown), jv_string("path"), jv_string(file));
	}
	buf_release(&text);
	jv_free(shown);
	jv_free(set);
	free(file);
	return result;
}

int cli_task_set_pull(int argc, char **argv)
{
	static const struct cli_command command = {
		"task-set pull", "[ORG/]NAME [PATH] [options]",
		"Write a set to PATH, a file or its directory (" TASK_SET_FILE ").", 1, 2
	};
	static const struct cli_option options[] = {
		{ CLI_OPTION("force", CLI_FLAG, struct filing, force, NULL,
			     "replace what is there") },
		{ CLI_OPTION("with-members", CLI_FLAG, struct filing, with_members, NULL,
			     "also write its tasks, to ORG/NAME beside the file") },
		CLI_END,
	};
	struct cli_registry use = { .kind = REGISTRY_SET };
	struct filing how = { .path = NULL };
	jv entry = jv_invalid();
	struct error err;

	cli_registry_parse(&use, argc, argv, &command, CLI_READS, options, &how);
	how.path = argv[1];

	bool failed = cli_registry_open(&use, &err) < 0 ||
		      registry_get(&entry, use.registry, REGISTRY_SET, argv[0], &err) < 0 ||
		      pull(&use, entry, &how, &err) < 0;

	jv_free(entry);
	return cli_registry_finish(&use, failed ? -1 : 0, &err);
}
