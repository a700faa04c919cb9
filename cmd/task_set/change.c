/* Changing a set where it is kept: add, remove, edit and clone. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/foreground.h"
#include "spec/task_set.h"
#include "store/describe.h"
#include "task_set/verbs.h"

struct changing {
	struct cli_registry use;
	const char *notes;
	bool publish;
	jv entry, set;
};

static int read_own(struct changing *self, const char *reference, struct error *err)
{
	json_replace(&self->entry, jv_invalid());
	json_replace(&self->set, jv_invalid());
	if (registry_get_own(&self->entry, self->use.registry, REGISTRY_SET, reference, err) < 0)
		return -1;
	return describe_stored_set(&self->set, self->use.registry, self->entry, err);
}

/* Frees subject. `done` is the first word of the subject, as it is told afterwards. */
static int save(struct changing *self, char *subject, const char *done, struct error *err)
{
	struct cli_registry *use = &self->use;
	int result =
		registry_save_set(&use->value, use->registry, self->set, subject, use->reason, err);

	if (result == 0 && json_is_true(json_get(use->value, "changed")))
		cli_registry_say(use, "%s%s%s", done, subject + strcspn(subject, " "),
				 json_is_true(json_get(use->value, "is_public")) ? " (public)"
										 : "");
	else if (result == 0)
		cli_registry_say(use, "%s is unchanged", json_get_text(use->value, "ref", ""));
	free(subject);
	return result;
}

static int finish(struct changing *self, int result, struct error *err)
{
	jv_free(self->entry);
	jv_free(self->set);
	return cli_registry_finish(&self->use, result, err);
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

/* Consumes changed, the list of the members that came or went. */
static char *subject_of(const struct changing *self, const char *verb, jv changed,
			const char *joint)
{
	char *what = json_length(changed) == 1 ? xstrdup(json_text(json_at(changed, 0)))
					       : xformat("%d members", json_length(changed));
	char *subject = xformat("%s %s %s task set %s", verb, what, joint,
				json_get_text(self->entry, "ref", ""));

	jv_free(changed);
	free(what);
	return subject;
}

static int add(struct changing *self, jv *wanted, struct error *err)
{
	jv members = jv_copy(json_get(self->set, "members")), added = jv_array();
	jv member, ref, is_new;

	json_each(members, i, member) {
		const char *there = json_get_text(member, "ref", "");

		if (json_given(json_get(*wanted, there)))
			json_set(wanted, there, jv_false());
	}
	json_each_member(*wanted, ref, is_new) {
		if (!json_is_true(is_new))
			continue;
		member = JV_OBJECT(jv_string("ref"), jv_copy(ref));
		if (self->notes)
			json_set(&member, "notes", jv_string(self->notes));
		json_append(&members, member);
		json_append(&added, jv_copy(ref));
	}
	json_set(&self->set, "members", members);
	return save(self, subject_of(self, "Add", added, "to"), "Added", err);
}

static int take_out(struct changing *self, jv *wanted, struct error *err)
{
	jv members = jv_array(), removed = jv_array(), member, ref, unmatched;

	json_each(json_get(self->set, "members"), i, member) {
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
				"with "
				"its version if it is pinned",
				json_text(ref));
	}
	json_set(&self->set, "members", members);
	return save(self, subject_of(self, "Remove", removed, "from"), "Removed", err);
}

static int change_members(struct changing *self, char **words,
			  int (*apply)(struct changing *, jv *, struct error *))
{
	jv wanted = jv_object();
	struct error err;
	bool failed = read_references(&wanted, words + 1, &err) < 0 ||
		      cli_registry_open(&self->use, &err) < 0 ||
		      registry_lock(self->use.registry, &err) < 0 ||
		      read_own(self, words[0], &err) < 0 || apply(self, &wanted, &err) < 0;

	jv_free(wanted);
	return finish(self, failed ? -1 : 0, &err);
}

int cli_task_set_add(int argc, char **argv)
{
	static const struct cli_command command = {
		"task-set add", "[ORG/]NAME ORG/TASK[@VERSION]... [options]",
		"Add members to the end of a set. Those that it has already stay as they are.", 2,
		-1
	};
	static const struct cli_option options[] = {
		{ CLI_OPTION("notes", CLI_TEXT, struct changing, notes, "TEXT",
			     "notes for the new members") },
		CLI_END,
	};
	struct changing self = { .use.kind = REGISTRY_SET };

	cli_registry_parse(&self.use, argc, argv, &command, CLI_WRITES, options, &self);
	return change_members(&self, argv, add);
}

int cli_task_set_remove(int argc, char **argv)
{
	static const struct cli_command command = {
		"task-set remove", "[ORG/]NAME ORG/TASK[@VERSION]... [options]",
		"Remove members from a set. The tasks themselves stay.", 2, -1
	};
	struct changing self = { .use.kind = REGISTRY_SET };

	cli_registry_parse(&self.use, argc, argv, &command, CLI_WRITES, NULL, NULL);
	return change_members(&self, argv, take_out);
}

/* Ctrl-C is the editor's. A handler, unlike SIG_IGN, is not handed down to it. */
static void overhear(int number)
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
	void (*before)(int) = signal(SIGINT, overhear);
	int status = foreground_run(NULL, (const char *[]){ "sh", "-c", script, "sh", file, NULL },
				    environ, err);

	signal(SIGINT, before);
	free(script);
	if (status > 0)
		return error_set(err, "the editor ended with status %d, so the set is unchanged",
				 status);
	return status;
}

/* No lock is held while a person thinks, so the set is read once more before it is replaced. */
static int take_edit(struct changing *self, const char *reference, const char *file,
		     struct error *err)
{
	jv before = jv_copy(json_get(self->entry, "id")), edited = jv_invalid();
	int result;

	if (cli_task_set_load(&edited, file, err) < 0 ||
	    registry_lock(self->use.registry, err) < 0 || read_own(self, reference, err) < 0) {
		result = -1;
	} else if (!json_equal(json_get(edited, "name"), json_get(self->entry, "name"))) {
		result = error_set(err, "an edit cannot rename a set; 'task-set clone' copies it");
	} else if (!json_equal(before, json_get(self->entry, "id"))) {
		result = error_set(err, "'%s' was changed while you edited it", reference);
	} else {
		json_replace(&self->set, jv_copy(edited));
		result = save(self,
			      xformat("Edit task set %s", json_get_text(self->entry, "ref", "")),
			      "Edited", err);
	}
	jv_free(edited);
	jv_free(before);
	return result;
}

static int edit(struct changing *self, const char *reference, struct error *err)
{
	char *file =
		xformat("%s/%s-XXXXXX.yaml", env_value("TMPDIR") ? env_value("TMPDIR") : "/tmp",
			json_get_text(self->entry, "name", ""));
	int fd = mkstemps(file, (int)strlen(".yaml"));
	struct buf text = BUF_INIT, after = BUF_INIT;
	struct error ignored;

	task_set_print(&text, self->set);

	int result = fd < 0 ? error_system(err, "cannot write '%s'", file)
			    : file_write_all(fd, file, span_of_buf(&text), err);

	if (fd >= 0)
		close(fd);
	if (result == 0 && (result = run_editor(file, err)) == 0)
		result = take_edit(self, reference, file, err);
	if (result < 0 && file_read(&after, file, MAX_YAML_BYTES, &ignored) == 0 &&
	    !span_equal(span_of_buf(&after), span_of_buf(&text))) {
		char *first = xformat("%s%s", err->hint, *err->hint ? "\nhint: " : "");

		error_format_hint(err, "%syour edit is kept; mend it, then: assay task-set push %s",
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

int cli_task_set_edit(int argc, char **argv)
{
	static const struct cli_command command = {
		"task-set edit", "[ORG/]NAME [options]",
		"Change a set's description, tags, source and members in $EDITOR.", 1, 1
	};
	struct changing self = { .use.kind = REGISTRY_SET };
	struct error err;

	cli_registry_parse(&self.use, argc, argv, &command, CLI_WRITES, NULL, NULL);

	bool failed = cli_registry_open(&self.use, &err) < 0 ||
		      read_own(&self, argv[0], &err) < 0 || edit(&self, argv[0], &err) < 0;

	return finish(&self, failed ? -1 : 0, &err);
}

/* The original may be read at an earlier commit, where nothing can be written. */
static int read_original(struct changing *self, const char *reference, struct error *err)
{
	struct registry *registry = NULL;
	bool failed = registry_open(&registry, &self->use.options, err) < 0 ||
		      registry_get(&self->entry, registry, REGISTRY_SET, reference, err) < 0 ||
		      describe_stored_set(&self->set, registry, self->entry, err) < 0;

	registry_free(registry);
	self->use.options.at = NULL;
	return failed ? -1 : 0;
}

static int copy(struct changing *self, const char *name, struct error *err)
{
	struct cli_registry *use = &self->use;
	struct error absent;
	jv other;

	if (name_check("task set name", name, err) < 0 || cli_registry_open(use, err) < 0 ||
	    registry_lock(use->registry, err) < 0)
		return -1;
	if (registry_get_own(&other, use->registry, REGISTRY_SET, name, &absent) == 0) {
		error_format(err, "there is a task set '%s' already",
			     json_get_text(other, "ref", ""));
		jv_free(other);
		return error_hint(err, "give the copy another name, after the original's");
	}
	json_set(&self->set, "name", jv_string(name));
	if (save(self,
		 xformat("Clone task set %s as %s/%s", json_get_text(self->entry, "ref", ""),
			 registry_org(use->registry), name),
		 "Cloned", err) < 0 ||
	    (self->publish && cli_registry_set_public(&other, use, name, true, err) < 0))
		return -1;
	if (self->publish)
		json_replace(&use->value, other);
	return 0;
}

int cli_task_set_clone(int argc, char **argv)
{
	static const struct cli_command command = {
		"task-set clone", "[ORG/]NAME [NEW-NAME] [options]",
		"Copy a set into your org, as a private one. Its members stay as they are written.",
		1, 2
	};
	static const struct cli_option options[] = {
		{ CLI_OPTION("public", CLI_FLAG, struct changing, publish, NULL,
			     "publish the copy") },
		{ CLI_OPTION("at", CLI_TEXT, struct changing, use.options.at, "REV",
			     "copy the set as it was at this commit") },
		CLI_END,
	};
	struct changing self = { .use.kind = REGISTRY_SET };
	struct error err;

	cli_registry_parse(&self.use, argc, argv, &command, CLI_WRITES, options, &self);

	bool failed =
		read_original(&self, argv[0], &err) < 0 ||
		copy(&self, argv[1] ? argv[1] : json_get_text(self.entry, "name", ""), &err) < 0;

	return finish(&self, failed ? -1 : 0, &err);
}
