/* One task out of the registry: its files, or what it is. */
#include <stdlib.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/writer.h"
#include "run/run.h"
#include "spec/task.h"
#include "store/describe.h"
#include "task/verbs.h"

/* Fails if the directory holds a repository, keys or a run, which no pull could bring back. */
static int refuse_irreplaceable(void *directory, const char *name, struct error *err)
{
	static const char *const kept[] = { ".git", ".env", RUN_META_FILE, NULL };
	char *path = path_join(directory, name);
	struct stat info;
	int result = 0;

	if (text_among(name, kept)) {
		error_format(err, "--force would remove '%s', which is no part of a task", path);
		result = error_hint(err, "move it away, or name a new folder with --output");
	} else if (lstat(path, &info) == 0 && S_ISDIR(info.st_mode)) {
		result = directory_each(path, refuse_irreplaceable, path, err);
	}
	free(path);
	return result;
}

static int replace(struct verb *verb, jv entry, const char *to, struct error *err)
{
	char *whole = realpath(to, NULL);

	if (!whole)
		return error_system(err, "cannot replace '%s'", to);

	char *parent = path_directory(whole);
	char *fresh = writer_draft_path(parent), *old = writer_draft_path(parent);
	bool failed = directory_each(to, refuse_irreplaceable, (void *)to, err) < 0 ||
		      registry_export(verb->registry, entry, fresh, err) < 0 ||
		      file_rename(whole, old, err) < 0 || file_rename(fresh, whole, err) < 0 ||
		      directory_remove(old, err) < 0;

	free(old);
	free(fresh);
	free(parent);
	free(whole);
	return failed ? -1 : 0;
}

int task_pull_entry(struct verb *verb, jv entry, const char *to, bool force, struct error *err)
{
	struct stat here, there;

	if (stat(".", &here) == 0 && stat(to, &there) == 0 && here.st_dev == there.st_dev &&
	    here.st_ino == there.st_ino) {
		error_format(err,
			     "'%s' is the current directory, and a task's folder is made whole",
			     to);
		return error_hint(err, "name a new folder, or pull from the directory above");
	}
	if (!file_exists_in(to, TASK_FILE))
		return registry_export(verb->registry, entry, to, err);
	if (force)
		return replace(verb, entry, to, err);
	error_format(err, "'%s' holds a task already", to);
	return error_hint(err, "pass --force to replace it, or name a new folder");
}

static struct {
	const char *output;
	bool force, readme;
} how;

const struct cli_option task_pull_options[] = {
	{ CLI_SETS("output", CLI_TEXT, how.output, "DIR", "the folder to make (NAME)"),
	  .letter = 'o' },
	{ CLI_SETS("force", CLI_FLAG, how.force, NULL, "replace a task that is there"),
	  .alias = "upgrade" },
	CLI_END,
};

int cmd_task_pull(struct verb *verb, char **args, struct error *err)
{
	if (verb_find(verb, args[0], err) < 0)
		return -1;

	const char *to = how.output ? how.output : json_get_text(verb->entry, "name", "");

	if (task_pull_entry(verb, verb->entry, to, how.force, err) < 0)
		return -1;
	verb_say(verb, "Pulled %s into %s", json_get_text(verb->entry, "ref", ""), to);
	verb->value = json_with(verb->entry, "path", jv_string(to));
	return 0;
}

static int show_readme(struct verb *verb, jv entry, struct error *err)
{
	struct buf text = BUF_INIT;
	int got = registry_read(&text, verb->registry, entry, "README.md", err);

	if (got == 0)
		got = error_set(err, "the task '%s' has no README.md",
				json_get_text(entry, "ref", ""));
	if (got > 0) {
		text_add_printable(&verb->text, span_of_buf(&text));
		json_set(&verb->value, "readme", json_from_span(span_of_buf(&text)));
	}
	if (got < 0)
		json_replace(&verb->value, jv_invalid());
	buf_release(&text);
	return got < 0 ? -1 : 0;
}

const struct cli_option task_info_options[] = {
	{ CLI_SETS("readme", CLI_FLAG, how.readme, NULL, "print its README.md"), .letter = 'R' },
	CLI_END,
};

int cmd_task_info(struct verb *verb, char **args, struct error *err)
{
	static const char *const keys[] = { "description", "versions",	 "resolution",	"method",
					    "tags",	   "difficulty", "source",	"author",
					    "license",	   "repository", "instruction", NULL };

	if (verb_find(verb, args[0], err) < 0 ||
	    describe_task(&verb->value, verb->registry, verb->entry, err) < 0)
		return -1;
	if (how.readme)
		return show_readme(verb, verb->entry, err);
	verb_show(verb, verb->value, keys);
	return 0;
}
