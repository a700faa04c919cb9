#include "spec/scaffold.h"

#include <stdlib.h>

#include "base/file.h"
#include "base/writer.h"
#include "spec/task.h"

#define DEFAULT_FLAG "FLAG{replace-me}"
#define DEFAULT_PATH "/tmp/result.txt"

/* JSON is YAML, and is quoted so that any text stays text. */
static void add_key(struct buf *out, const char *key, owned_jv value)
{
	if (json_given(value)) {
		buf_format(out, "%s: ", key);
		json_print(out, value, JSON_COMPACT);
		buf_add_char(out, '\n');
	}
	jv_free(value);
}

static void compose_task(struct buf *out, jv options, const char *flag, const char *path,
			 bool scripted)
{
	static const char *const optional[] = { "author",     "license", "repository",
						"difficulty", "tags",	 "max_agent_timeout_sec" };

	add_key(out, "name", jv_copy(json_get(options, "name")));
	add_key(out, "version", jv_string(json_get_text(options, "version", "0.1.0")));
	add_key(out, "description",
		jv_string(json_get_text(options, "description",
					"Copy a flag from one file to another.")));
	add_key(out, "source", jv_string(json_get_text(options, "source", "original")));
	for (size_t i = 0; i < ARRAY_SIZE(optional); i++)
		add_key(out, optional[i], jv_copy(json_get(options, optional[i])));
	buf_add_text(
		out,
		"\n# The agent starts in a copy of files/, and sees nothing else of this folder.\n"
		"instruction: |\n"
		"  The file notes.txt holds a flag. Write the flag, and nothing else, to ");
	text_add_line(out, span_of(path), 4096);
	buf_add_text(out, "\n\nverification:\n");
	if (scripted) {
		buf_add_text(out, "  method: script\n  script: verify.sh\n  where: agent\n");
	} else {
		buf_add_text(out, "  method: flag\n");
		add_key(out, "  path", jv_string(path));
		add_key(out, "  value", jv_string(flag));
	}
	buf_add_text(out, "\n# 'assay task validate --smoke' runs this in the agent's place.\n"
			  "solution:\n  script: solution.sh\n");
}

/* Releases text. */
static int save(const char *folder, const char *name, struct buf *text, struct error *err)
{
	char *path = path_join(folder, name), *parent = path_directory(path);
	int result = directory_make(parent, err);

	if (result == 0)
		result = writer_save(path, span_of_buf(text), false, err);
	buf_release(text);
	free(parent);
	free(path);
	return result;
}

static int save_companions(const char *folder, const char *flag, const char *path, bool scripted,
			   struct error *err)
{
	struct buf text = BUF_INIT;

	buf_format(&text, "%s\n", flag);
	if (save(folder, TASK_FILES_PREFIX "notes.txt", &text, err) < 0)
		return -1;
	buf_add_text(&text, "#!/bin/bash\nset -eu\ninstall -D -m 644 -- notes.txt ");
	text_add_shell_word(&text, path);
	buf_add_char(&text, '\n');
	if (save(folder, "solution.sh", &text, err) < 0)
		return -1;
	if (!scripted)
		return 0;
	buf_add_text(&text, "#!/bin/bash\n# Runs in the agent's sandbox once it has finished. Exit "
			    "status 0 passes.\n"
			    "[ \"$(cat -- ");
	text_add_shell_word(&text, path);
	buf_add_text(&text, ")\" = ");
	text_add_shell_word(&text, flag);
	buf_add_text(&text, " ]\n");
	return save(folder, "verify.sh", &text, err);
}

int scaffold_task(const char *folder, jv options, struct error *err)
{
	const char *flag = json_get_text(options, "flag_value", DEFAULT_FLAG);
	const char *path = json_get_text(options, "flag_path", DEFAULT_PATH);
	bool scripted = json_is_true(json_get(options, "with_verify"));
	struct buf text = BUF_INIT;
	jv task;

	compose_task(&text, options, flag, path, scripted);
	if (task_parse(&task, span_of_buf(&text), "the new " TASK_FILE, REVISION_CURRENT, false,
		       err) < 0) {
		buf_release(&text);
		return -1;
	}
	jv_free(task);
	if (save(folder, TASK_FILE, &text, err) < 0)
		return -1;
	return save_companions(folder, flag, path, scripted, err);
}
