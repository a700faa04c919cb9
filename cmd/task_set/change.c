/* Changing a set where it is kept: add, remove, edit and clone. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/child.h"
#include "base/file.h"
#include "spec/task_set.h"
#include "store/describe.h"
#include "task_set/verbs.h"

static struct {
	const char *notes, *at;
	bool publish;
} how;

/* The set that is being changed. verb->entry is its entry in the registry. */
static jv set;

static int read_own(struct verb *verb, const char *reference, struct error *err)
{
	json_replace(&verb->entry, jv_invalid());
	json_replace(&set, jv_invalid());
	if (registry_get_own(&verb->entry, verb->registry, REGISTRY_SET, reference, err) < 0)
		return -1;
	return describe_stored_set(&set, verb->registry, verb->entry, err);
}

/* Commits the set, and frees `subject`. The report is the subject with `done`, a past tense, in
 * place of its first word. */
static int save(struct verb *verb, char *subject, const char *done, struct error *err)
{
	int result =
		registry_save_set(&verb->value, verb->registry, set, subject, verb->reason, err);

	if (result == 0 && json_is_true(json_get(verb->value, "changed")))
		verb_say(verb, "%s%s%s", done, subject + strcspn(subject, " "),
			 json_is_true(json_get(verb->value, "is_public")) ? " (public)" : "");
	else if (result == 0)
		verb_say(verb, "%s is unchanged", json_get_text(verb->value, "ref", ""));
	free(subject);
	return result;
}

/* Adds each of the texts to the object *wanted, as a key in its plainest spelling. */
static int read_references(jv *wanted, char **texts, struct error *err)
{
	jv ref;

	for (; *texts; texts++) {
		if (task_set_reference(&ref, *texts, err) < 0)
			return -1;
		*wanted = jv_object_set(*wanted, ref, jv_true());
	}
	return 0;
}

/* A commit's subject. `changed` lists the members that were added or removed. */
static char *subject_of(const struct verb *verb, const char *action, owned_jv changed,
			const char *joint)
{
	char *what = json_length(changed) == 1 ? xstrdup(json_text(json_at(changed, 0)))
					       : xformat("%d members", json_length(changed));
	char *subject = xformat("%s %s %s task set %s", action, what, joint,
				json_get_text(verb->entry, "ref", ""));

	jv_free(changed);
	free(what);
	return subject;
}

static int add_members(struct verb *verb, jv *wanted, struct error *err)
{
	jv members = jv_copy(json_get(set, "members")), added = jv_array();
	jv member, ref, is_new;

	json_each(members, i, member) {
		const char *there = json_get_text(member, "ref", "");

		if (json_has(*wanted, there))
			json_set(wanted, there, jv_false());
	}
	json_each_member(*wanted, ref, is_new) {
		if (!json_is_true(is_new))
			continue;
		member = JSON_OBJECT({ "ref", jv_copy(ref) });
		if (how.notes)
			json_set(&member, "notes", jv_string(how.notes));
		json_append(&members, member);
		json_append(&added, jv_copy(ref));
	}
	json_set(&set, "members", members);
	return save(verb, subject_of(verb, "Add", added, "to"), "Added", err);
}

static int remove_members(struct verb *verb, jv *wanted, struct error *err)
{
	jv members = jv_array(), removed = jv_array(), member, ref, unmatched;

	json_each(json_get(set, "members"), i, member) {
		ref = json_get(member, "ref");
		if (!json_given(json_get_by(*wanted, ref))) {
			json_append(&members, jv_copy(member));
			continue;
		}
		json_append(&removed, jv_copy(ref));
		json_set(wanted, json_text(ref), jv_false());
	}
	json_each_member(*wanted, ref, unmatched) {
		if (json_is_true(unmatched))
			warning("the set has no member '%s'; write it as 'task-set info' does, "
				"with its version if it is pinned",
				json_text(ref));
	}
	json_set(&set, "members", members);
	return save(verb, subject_of(verb, "Remove", removed, "from"), "Removed", err);
}

static int change_members(struct verb *verb, char **args,
			  int (*apply)(struct verb *, jv *, struct error *), struct error *err)
{
	jv wanted = jv_object();
	bool failed = read_references(&wanted, args + 1, err) < 0 || verb_open(verb, err) < 0 ||
		      registry_lock(verb->registry, err) < 0 || read_own(verb, args[0], err) < 0 ||
		      apply(verb, &wanted, err) < 0;

	jv_free(wanted);
	return failed ? -1 : 0;
}

const struct cli_option task_set_add_options[] = {
	{ CLI_SETS("notes", CLI_TEXT, how.notes, "TEXT", "notes for the new members") },
	CLI_END,
};

int cmd_task_set_add(struct verb *verb, char **args, struct error *err)
{
	return change_members(verb, args, add_members, err);
}

int cmd_task_set_remove(struct verb *verb, char **args, struct error *err)
{
	return change_members(verb, args, remove_members, err);
}

/* Leaves Ctrl-C to the editor. SIG_IGN would not do: the editor would inherit it. */
static void do_nothing(int number)
{
	(void)number;
}

static int run_editor(const char *file, struct error *err)
{
	const char *editor = env_value("EDITOR") ? env_value("EDITOR") : env_value("VISUAL");

	if (!editor && !isatty(STDIN_FILENO)) {
		error_format(err, "EDITOR is not set, and there is no terminal");
		return error_hint(err, "use 'assay task-set add' and 'remove', or pull and push");
	}

	char *script = xformat("%s \"$1\"", editor ? editor : "vi");
	void (*before)(int) = signal(SIGINT, do_nothing);
	int status = foreground_run(NULL, (const char *[]){ "sh", "-c", script, "sh", file, NULL },
				    environ, err);

	signal(SIGINT, before);
	free(script);
	if (status > 0)
		return error_set(err, "the editor ended with status %d, so the set is unchanged",
				 status);
	return status;
}

/* No lock is held while the editor runs, so the set is read once more before it is replaced. */
static int take_edit(struct verb *verb, const char *reference, const char *file, struct error *err)
{
	jv before = jv_copy(json_get(verb->entry, "id")), edited = jv_invalid();
	int result;

	if (task_set_load(&edited, file, err) < 0 || registry_lock(verb->registry, err) < 0 ||
	    read_own(verb, reference, err) < 0) {
		result = -1;
	} else if (!json_equal(json_get(edited, "name"), json_get(verb->entry, "name"))) {
		result = error_set(err, "an edit cannot rename a set; 'task-set clone' copies it");
	} else if (!json_equal(before, json_get(verb->entry, "id"))) {
		result = error_set(err, "'%s' was changed while you edited it", reference);
	} else {
		json_replace(&set, jv_copy(edited));
		result = save(verb,
			      xformat("Edit task set %s", json_get_text(verb->entry, "ref", "")),
			      "Edited", err);
	}
	jv_free(edited);
	jv_free(before);
	return result;
}

int cmd_task_set_edit(struct verb *verb, char **args, struct error *err)
{
	if (verb_open(verb, err) < 0 || read_own(verb, args[0], err) < 0)
		return -1;

	char *file =
		xformat("%s/%s-XXXXXX.yaml", env_value("TMPDIR") ? env_value("TMPDIR") : "/tmp",
			json_get_text(verb->entry, "name", ""));
	int fd = mkstemps(file, (int)strlen(".yaml"));
	struct buf text = BUF_INIT, after = BUF_INIT;

	task_set_print(&text, set);

	int result = fd < 0 ? error_system(err, "cannot write '%s'", file)
			    : file_write_all(fd, file, span_of_buf(&text), err);

	if (fd >= 0)
		close(fd);
	if (result == 0 && (result = run_editor(file, err)) == 0)
		result = take_edit(verb, args[0], file, err);
	if (result < 0 && file_read(&after, file, MAX_YAML_BYTES, ERROR_IGNORED) == 0 &&
	    !span_equal(span_of_buf(&after), span_of_buf(&text))) {
		char *first = xformat("%s%s", err->hint, *err->hint ? "\nhint: " : "");

		error_format_hint(err,
				  "%syour edit is kept; correct it, then: assay task-set push %s",
				  first, file);
		free(first);
	} else if (fd >= 0) {
		unlink(file);
	}
	buf_release(&after);
	buf_release(&text);
	free(file);
	return result;
}

/* The original may be read at an earlier commit, where nothing can be written. */
static int read_original(struct verb *verb, const char *reference, struct error *err)
{
	struct registry_options options = { verb->options.repo, verb->options.org, how.at };
	struct registry *registry = NULL;
	bool failed = registry_open(&registry, &options, err) < 0 ||
		      registry_get(&verb->entry, registry, REGISTRY_SET, reference, err) < 0 ||
		      describe_stored_set(&set, registry, verb->entry, err) < 0;

	registry_free(registry);
	return failed ? -1 : 0;
}

const struct cli_option task_set_clone_options[] = {
	{ CLI_SETS("public", CLI_FLAG, how.publish, NULL, "publish the copy") },
	{ CLI_SETS("at", CLI_TEXT, how.at, "REV", "copy the set as it was at this commit") },
	CLI_END,
};

int cmd_task_set_clone(struct verb *verb, char **args, struct error *err)
{
	if (read_original(verb, args[0], err) < 0)
		return -1;

	const char *name = args[1] ? args[1] : json_get_text(verb->entry, "name", "");
	jv other;

	if (name_check("task set name", name, err) < 0 || verb_open(verb, err) < 0 ||
	    registry_lock(verb->registry, err) < 0)
		return -1;
	if (registry_get_own(&other, verb->registry, REGISTRY_SET, name, ERROR_IGNORED) == 0) {
		error_format(err, "there is a task set '%s' already",
			     json_get_text(other, "ref", ""));
		jv_free(other);
		return error_hint(err, "give the copy another name, after the original's");
	}
	json_set(&set, "name", jv_string(name));
	if (save(verb,
		 xformat("Clone task set %s as %s/%s", json_get_text(verb->entry, "ref", ""),
			 registry_org(verb->registry), name),
		 "Cloned", err) < 0 ||
	    (how.publish && verb_set_public(&other, verb, name, true, err) < 0))
		return -1;
	if (how.publish)
		json_replace(&verb->value, other);
	return 0;
}
