#include "score/script_failures.h"

#include <string.h>

#include "spec/item.h"

#define QUOTED_COLUMNS 120

/* The last line is where a traceback names its cause; those before it often name the item. */
static jv ending_of(jv script)
{
	struct span said = span_trim(json_span(json_get(script, "output")));
	const char *newline = memrchr(said.data, '\n', said.len);
	struct buf text = BUF_INIT;

	if (json_is_text(json_get(script, "problem")))
		buf_format(&text, "it %s", json_get_text(script, "problem", ""));
	else
		buf_format(&text, "it exited with status %lld",
			   (long long)json_get_count(script, "exit_code"));
	buf_add_text(&text, said.len ? " after '" : " and printed nothing");
	text_add_line(&text, span_after(said, newline ? (size_t)(newline - said.data) + 1 : 0),
		      QUOTED_COLUMNS);
	buf_add_text(&text, said.len ? "'" : "");
	return json_take_buf(&text);
}

/* A task's member is {ending, count} while its scripts have all failed alike, and then false. */
void script_failures_add(jv *tasks, jv record)
{
	jv script = json_get(json_get(record, "sandbox"), "script");

	if (!json_is_object(script) || !json_has(record, "score"))
		return;
	if (!jv_is_valid(*tasks))
		*tasks = jv_object();

	const char *name = item_task_name(record) ? item_task_name(record) : "";
	jv before = json_get(*tasks, name), ending = ending_of(script);
	bool first = !jv_is_valid(before);

	if (json_get_count(script, "exit_code") != 0 &&
	    (first || json_equal(json_get(before, "ending"), ending)))
		json_set(tasks, name,
			 JSON_OBJECT({ "ending", jv_copy(ending) },
				     { "count",
				       json_from_count(
					       first ? 1 : json_get_count(before, "count") + 1) }));
	else
		json_set(tasks, name, jv_false());
	jv_free(ending);
}

void script_failures_warn(jv tasks)
{
	jv name, alike;

	json_each_member(tasks, name, alike) {
		if (json_get_count(alike, "count") > 1)
			warning("the task '%s': the verification script failed all %lld items "
				"alike: %s; if the fault is the script's, their score of 0 means "
				"nothing (see 'error_exit_code' in 'man assay-task')",
				json_text(name), (long long)json_get_count(alike, "count"),
				json_get_text(alike, "ending", ""));
	}
}
