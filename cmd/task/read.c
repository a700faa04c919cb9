/* One task out of the registry: its files, or what it is. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/writer.h"
#include "run/run.h"
#include "spec/task.h"
#include "store/describe.h"
#include "task/verbs.h"

/* Fails at anything that no pull could bring back. */
static int refuse_precious(void *directory, const char *name, struct error *err)
{
	static const char *const precious[] = { ".git", ".env", RUN_META_FILE, NULL };
	char *path = path_join(directory, name);
	struct stat info;
	int result = 0;

	if (text_among(name, precious)) {
		error_format(err, "--force would remove '%s', which is no part of a task", path);
		result = error_hint(err, "move it away, or name a new folder with --output");
	} else if (lstat(path, &info) == 0 && S_ISDIR(info.st_mode)) {
		result = directory_each(path, refuse_precious, path, err);
	}
	free(path);
	return result;
}

static int replace(struct cli_registry *use, jv entry, const char *to, struct error *err)
{
	char *whole = realpath(to, NULL);

	if (!whole)
		return error_system(err, "cannot replace '%s'", to);

	char *parent = path_directory(whole);
	char *fresh = writer_draft_path(parent), *old = writer_draft_path(parent);
	int result = 0;

	if (directory_each(to, refuse_precious, (void *)to, err) < 0 ||
	    registry_export(use->registry, entry, fresh, err) < 0 ||
	    file_rename(whole, old, err) < 0 || file_rename(fresh, whole, err) < 0 ||
	    directory_remove(old, err) < 0)
		result = -1;
	free(old);
	free(fresh);
	free(parent);
	free(whole);
	return result;
}

int cli_task_export(struct cli_registry *use, jv entry, const char *to, bool force,
		    struct error *err)
{
	struct stat here, there;

	if (stat(".", &here) == 0 && stat(to, &there) == 0 && here.st_dev == there.st_dev &&
	    here.st_ino == there.st_ino) {
		error_format(err,
			     "'%s' is the current directory, and a task's folder is made whole",
			     to);
		return error_hint(err, "name a new folder, or pull from the directory above");
	}
	if (!run_has(to, TASK_FILE))
		return registry_export(use->registry, entry, to, err);
	if (force)
		return replace(use, entry, to, err);
	error_format(err, "'%s' holds a task already", to);
	return error_hint(err, "pass --force to replace it, or name a new folder");
}

struct pulling {
	const char *output;
	bool force;
};

int cli_task_pull(int argc, char **argv)
{
	static const struct cli_command command = { "task pull", "[ORG/]NAME[@VERSION] [options]",
						    "Write a task's files to a folder.", 1, 1 };
	static const struct cli_option options[] = {
		{ CLI_OPTION("output", CLI_TEXT, struct pulling, output, "DIR",
			     "the folder to make (NAME)"),
		  .letter = 'o' },
		{ CLI_OPTION("force", CLI_FLAG, struct pulling, force, NULL,
			     "replace a task that is there"),
		  .alias = "upgrade" },
		CLI_END,
	};
	struct cli_registry use = { .kind = REGISTRY_TASK };
	struct pulling how = { .output = NULL };
	struct error err;
	jv entry;

	cli_registry_parse(&use, argc, argv, &command, CLI_READS, options, &how);
	if (cli_registry_open(&use, &err) < 0 ||
	    registry_get(&entry, use.registry, REGISTRY_TASK, argv[0], &err) < 0)
		return cli_registry_finish(&use, -1, &err);

	const char *to = how.output ? how.output : json_get_text(entry, "name", "");
	int result = cli_task_export(&use, entry, to, how.force, &err);

	if (result == 0) {
		cli_registry_say(&use, "Pulled %s into %s", json_get_text(entry, "ref", ""), to);
		use.value = jv_object_set(jv_copy(entry), jv_string("path"), jv_string(to));
	}
	jv_free(entry);
	return cli_registry_finish(&use, result, &err);
}

static int show_readme(struct cli_registry *use, jv entry, struct error *err)
{
	struct buf text = BUF_INIT;
	int got = registry_read(&text, use->registry, entry, "README.md", err);

	if (got == 0)
		got = error_set(err, "the task '%s' has no README.md",
				json_get_text(entry, "ref", ""));
	if (got > 0) {
		text_add_printable(&use->text, span_of_buf(&text));
		json_set(&use->value, "readme", json_from_span(span_of_buf(&text)));
	}
	buf_release(&text);
	return got < 0 ? -1 : 0;
}

static int show(struct cli_registry *use, jv entry, bool readme, struct error *err)
{
	static const char *const keys[] = { "description", "versions",	 "resolution",	"method",
					    "tags",	   "difficulty", "source",	"author",
					    "license",	   "repository", "instruction", NULL };

	if (describe_task(&use->value, use->registry, entry, err) < 0)
		return -1;
	if (readme)
		return show_readme(use, entry, err);
	cli_registry_show(use, use->value, keys);
	return 0;
}

int cli_task_info(int argc, char **argv)
{
	static const struct cli_command command = { "task info", "[ORG/]NAME[@VERSION] [options]",
						    "Show a task, and the versions that it has.", 1,
						    1 };
	static const struct cli_option options[] = {
		{ .name = "readme",
		  .letter = 'R',
		  .type = CLI_FLAG,
		  .help = "print its README.md" },
		CLI_END,
	};
	struct cli_registry use = { .kind = REGISTRY_TASK };
	jv entry = jv_invalid();
	bool readme = false;
	struct error err;

	cli_registry_parse(&use, argc, argv, &command, CLI_READS, options, &readme);

	bool failed = cli_registry_open(&use, &err) < 0 ||
		      registry_get(&entry, use.registry, REGISTRY_TASK, argv[0], &err) < 0 ||
		      show(&use, entry, readme, &err) < 0;

	jv_free(entry);
	if (failed)
		json_replace(&use.value, jv_invalid());
	return cli_registry_finish(&use, failed ? -1 : 0, &err);
}
