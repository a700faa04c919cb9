#include "view/sample.h"

#include "spec/item.h"
#include "view/facts.h"
#include "view/table.h"

#define FACT_COLUMNS ((size_t)200)

static const size_t widths[] = { 7, 11, 18, 18, 50 };

static void add_line(struct buf *out, owned_jv cells)
{
	jv cell;

	json_each(cells, i, cell)
		table_cell(out, span_trim(json_span(cell)), widths[i]);
	table_end_line(out);
	jv_free(cells);
}

void sample_heading(struct buf *out)
{
	add_line(out, JSON_TEXTS("INDEX", "STATUS", "TASK", "TARGET", "ANSWER"));
}

jv sample_answer(jv item)
{
	const char *key = json_has(item, "scored_output") ? "scored_output" : "output";

	return fact_is_unfinished(item) ? fact_error(item) : cell_of(json_get(item, key));
}

void sample_line(struct buf *out, jv item)
{
	add_line(out, JV_ARRAY(cell_of(json_get(item, "index")), cell_of(json_get(item, "status")),
			       jv_string(item_task_name(item) ? item_task_name(item) : "-"),
			       cell_of(json_get(item, "target")), sample_answer(item)));
}

static void add_value(jv *list, const char *title, jv value)
{
	if (json_given(value))
		json_append(list, JV_ARRAY(jv_string(title), cell_of(value)));
}

/* With the exit code, if the object has one. */
static jv title_of(const char *title, jv object)
{
	jv code = json_get(object, "exit_code");

	if (json_given(code))
		return jv_string_fmt("%s, exit %g", title, json_number(code));
	return jv_string_fmt("%s%s", title, jv_is_valid(code) ? ", unfinished" : "");
}

/* What the sandbox showed when the model was done. */
static void add_finding(jv *sections, const char *name, jv finding, const char *key)
{
	jv title = title_of(name, finding);

	add_value(sections, json_text(title), json_get(finding, key));
	add_value(sections, name, json_get(finding, "problem"));
	jv_free(title);
}

static void add_message(jv *sections, jv message)
{
	jv text = fact_content(message),
	   title = title_of(json_get_text(message, "role", ""), message);
	jv call;

	add_value(sections, "thoughts", json_get(message, "thoughts"));
	if (json_span(text).len || !json_length(json_get(message, "tool_calls")))
		add_value(sections, json_text(title), text);
	json_each(json_get(message, "tool_calls"), i, call) {
		add_value(sections, "command", json_get(call, "command"));
		add_value(sections, "faulty call", json_get(call, "error"));
	}
	jv_free(title);
	jv_free(text);
}

jv sample_sections(jv item)
{
	jv transcript = json_get(item, "transcript"), sandbox = json_get(item, "sandbox");
	jv sections = jv_array(), problem = fact_error(item), each;

	json_each(json_length(transcript) ? transcript : json_get(item, "messages"), i, each)
		add_message(&sections, each);
	if (!json_length(transcript)) {
		add_value(&sections, "thoughts", json_get(item, "thoughts"));
		add_value(&sections, "reply", json_get(item, "output"));
	}
	if (json_span(problem).len)
		add_value(&sections, "error", problem);
	add_finding(&sections, "flag file", json_get(sandbox, "flag"), "text");
	add_finding(&sections, "script", json_get(sandbox, "script"), "output");
	add_finding(&sections, "teardown", json_get(sandbox, "teardown"), "output");
	json_each(json_get(item, "judgements"), i, each)
		add_value(&sections, "judge", json_get(each, "output"));
	if (!json_equal(json_get(item, "scored_output"), json_get(item, "output")))
		add_value(&sections, "scored as", json_get(item, "scored_output"));
	add_value(&sections, "target", json_get(item, "target"));
	jv_free(problem);
	return sections;
}

/* A small object as "key value, key value". */
static void add_members(jv *facts, const char *label, jv object)
{
	struct buf text = BUF_INIT;
	jv key, value;

	json_each_member(object, key, value) {
		jv cell = cell_of(value);

		if (json_given(value)) {
			buf_format(&text, "%s%s ", text.len ? ", " : "", json_text(key));
			text_add_line(&text, json_span(cell), FACT_COLUMNS);
		}
		jv_free(cell);
	}
	if (text.len)
		json_append(facts, JV_ARRAY(jv_string(label), json_take_buf(&text)));
}

jv sample_facts(jv item)
{
	static const char *const keys[] = { "status", "score",	"unparsed", "row_id",
					    "origin", "finish", "steps",    "cost" };
	jv facts = jv_array(), checks = json_get(item, "checks"), check;

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		add_value(&facts, keys[i], json_get(item, keys[i]));
	add_members(&facts, "verification", json_get(item, "verification"));
	add_members(&facts, "usage", json_get(item, "usage"));
	json_each(checks, i, check) {
		/* One check with only a name, a status and a score says nothing more. */
		if (json_length(checks) > 1 || json_length(check) > 3)
			add_members(&facts, "check", check);
	}
	return facts;
}

void sample_in_full(struct buf *out, jv item)
{
	jv facts = sample_facts(item), sections = sample_sections(item), each;

	buf_format(out, "item %lld", (long long)json_get_count(item, "index"));
	if (item_task_name(item)) {
		buf_add_text(out, " of ");
		text_add_line(out, span_of(item_task_name(item)), FACT_COLUMNS);
	}
	buf_add_char(out, '\n');
	json_each(facts, i, each) {
		buf_format(out, "  %-13s ", json_text(json_at(each, 0)));
		text_add_line(out, json_span(json_at(each, 1)), 2 * FACT_COLUMNS);
		buf_add_char(out, '\n');
	}
	json_each(sections, i, each) {
		buf_add_text(out, "\n[");
		text_add_line(out, json_span(json_at(each, 0)), 40);
		buf_add_text(out, "]\n");
		text_add_printable(out, json_span(json_at(each, 1)));
		if (out->data[out->len - 1] != '\n')
			buf_add_char(out, '\n');
	}
	jv_free(sections);
	jv_free(facts);
}

static void number_message(jv *messages, jv message)
{
	jv numbered = JSON_OBJECT({ "seq", json_from_count(json_length(*messages)) });

	if (json_is_object(message))
		numbered = jv_object_merge(numbered, jv_copy(message));
	json_append(messages, numbered);
}

jv sample_transcript(jv item)
{
	static const char *const keys[] = { "run_id", "index", "row_id", "model",
					    "status", "steps", "error",	 NULL };
	jv transcript = json_get(item, "transcript"), messages = jv_array(), message;
	jv out = json_pick(item, keys);

	json_each(json_length(transcript) ? transcript : json_get(item, "messages"), i, message)
		number_message(&messages, message);
	if (!json_length(transcript) && json_has(item, "output")) {
		message = JSON_OBJECT({ "role", jv_string("assistant") },
				      { "content", jv_copy(json_get(item, "output")) });
		if (json_has(item, "thoughts"))
			json_set(&message, "thoughts", jv_copy(json_get(item, "thoughts")));
		number_message(&messages, message);
		jv_free(message);
	}
	json_set(&out, "task_name", json_from_text(item_task_name(item)));
	json_set(&out, "messages", messages);
	return out;
}
