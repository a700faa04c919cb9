/* Showing the registry's entries, one or many. */
#include <stdlib.h>
#include <string.h>

#include "registry/verb.h"
#include "spec/task_set.h"
#include "store/datasets.h"
#include "store/describe.h"
#include "view/table.h"

#define LABEL_COLUMNS 15

int verb_describe(jv *out, const struct verb *verb, jv entry, struct error *err)
{
	if (verb->kind == REGISTRY_TASK)
		return describe_task(out, verb->registry, entry, err);
	if (verb->kind == REGISTRY_SET)
		return describe_set(out, verb->registry, entry, err);
	if (datasets_describe(out, verb->registry, entry, err) < 0)
		return -1;
	json_set(out, "id", jv_invalid());
	return 0;
}

static const char *visibility_of(jv shown)
{
	if (json_has_text(shown, "from", "catalogue"))
		return "built in";
	return json_is_true(json_get(shown, "is_public")) ? "public" : "private";
}

/* A list goes on one line, and an object takes a line for each member. */
static void add_value(struct buf *out, jv value)
{
	jv text = json_scalar_text(value), key, element;
	struct span whole = span_trim(json_span(text));

	buf_add_span(out, whole);
	jv_free(text);
	json_each(value, i, element)
		buf_format(out, "%s%s", i ? ", " : "", json_span(element).data);
	json_each_member(value, key, element) {
		text = cell_of(element);
		buf_format(out, "%s: %s\n", json_text(key), json_text(text));
		jv_free(text);
	}
}

static void add_field(struct buf *out, const char *key, jv value)
{
	struct buf text = BUF_INIT, printable = BUF_INIT;

	add_value(&text, value);
	text_add_printable(&printable, span_of_buf(&text));
	for (const char *line = buf_text(&printable); *line; key = "") {
		int len = (int)strcspn(line, "\n");

		buf_format(out, "%s%-*s%.*s\n", len ? "  " : "", len ? LABEL_COLUMNS - 2 : 0, key,
			   len, line);
		line += len + (line[len] == '\n');
	}
	buf_release(&printable);
	buf_release(&text);
}

void verb_show(struct verb *verb, jv shown, const char *const *keys)
{
	if (json_has(shown, "ref"))
		buf_format(&verb->text, "%s (%s)\n", json_get_text(shown, "ref", ""),
			   visibility_of(shown));
	for (; *keys; keys++)
		add_field(&verb->text, *keys, json_get(shown, *keys));
}

static struct {
	const char *search, *contains;
	jv tags, sources;
	int64_t limit;
	bool include_public;
	jv member; /* --contains, in its plainest spelling */
} how = { .limit = 50 };

/* Tasks and datasets leave out the first rows, as in TASK_LIST_OPTIONS. */
const struct cli_option registry_list_options[] = {
	{ CLI_SETS("contains", CLI_TEXT, how.contains, "ORG/TASK",
		   "only sets with this member, in any version if it names none") },
	{ CLI_SETS("tag", CLI_LIST, how.tags, "TAG",
		   "only those with this tag; several mean any of them") },
	{ CLI_SETS("source", CLI_LIST, how.sources, "SOURCE",
		   "only those from this source; several mean any of them") },
	{ CLI_SETS("search", CLI_TEXT, how.search, "TEXT",
		   "only those with it in their name, description or tags"),
	  .alias = "query" },
	{ CLI_SETS("include-public", CLI_FLAG, how.include_public, NULL,
		   "also what other orgs have published, or is built in") },
	{ CLI_SETS("limit", CLI_COUNT, how.limit, "N", "at most this many (50)"),
	  .field = { .min = 1, .max = 1e9 } },
	CLI_END,
};

static bool has_member(jv set, const char *wanted)
{
	jv member;

	json_each(json_get(set, "members"), i, member) {
		const char *name = json_get_text(member, "task_name", "");
		char *resolved = xformat("%s@%s", name, json_get_text(member, "version", ""));
		bool found = strcmp(wanted, name) == 0 || strcmp(wanted, resolved) == 0 ||
			     json_has_text(member, "ref", wanted);

		free(resolved);
		if (found)
			return true;
	}
	return false;
}

static borrowed_jv description_of(jv shown)
{
	return json_get(shown, json_has(shown, "summary") ? "summary" : "description");
}

static bool matches(jv shown)
{
	bool tagged = !json_length(how.tags);
	bool found = !how.search || strcasestr(json_get_text(shown, "ref", ""), how.search) ||
		     strcasestr(json_span(description_of(shown)).data, how.search);
	jv tag;

	json_each(json_get(shown, "tags"), i, tag) {
		tagged = tagged || json_contains(how.tags, tag);
		found = found || (json_is_text(tag) && strcasestr(json_text(tag), how.search));
	}
	return tagged && found &&
	       (!json_length(how.sources) ||
		json_contains(how.sources, json_get(shown, "source"))) &&
	       (!how.contains || has_member(shown, json_text(how.member)));
}

static jv members_cell(jv set)
{
	int missing = 0, count = json_length(json_get(set, "members"));
	jv member;

	json_each(json_get(set, "members"), i, member)
		missing += !json_has(member, "version");
	return missing ? jv_string_fmt("%d (%d not found)", count, missing)
		       : jv_string_fmt("%d", count);
}

static jv row_of(enum registry_kind kind, jv shown)
{
	jv name = jv_string_fmt("%s/%s", json_get_text(shown, "org", ""),
				json_get_text(shown, "name", ""));

	if (kind == REGISTRY_SET)
		return JV_ARRAY(name, members_cell(shown));
	if (kind == REGISTRY_TASK)
		return JV_ARRAY(name, cell_of(json_get(shown, "version")));
	jv_free(name);
	return JV_ARRAY(cell_of(json_get(shown, "ref")), cell_of(json_get(shown, "row_count")));
}

static void print_list(struct verb *verb)
{
	static const char *const titles[] = {
		[REGISTRY_SET] = "MEMBERS", [REGISTRY_TASK] = "VERSION", [REGISTRY_DATASET] = "ROWS"
	};
	jv rows = table_new("NAME", titles[verb->kind], "VISIBILITY", "DESCRIPTION");
	jv shown;

	json_each(verb->value, i, shown) {
		jv row = row_of(verb->kind, shown);

		json_append(&row, jv_string(visibility_of(shown)));
		json_append(&row, cell_of(description_of(shown)));
		json_append(&rows, row);
	}
	table_print(&verb->text, rows, "");
	jv_free(rows);
}

static void explain_nothing(struct verb *verb)
{
	const char *shallow = registry_shallow_hint(verb->registry);

	if (how.include_public)
		cli_note_format("no %s matches", registry_noun(verb->kind));
	else
		cli_note_format("no %s of the org '%s' matches; --include-public adds %sother "
				"orgs'",
				registry_noun(verb->kind), registry_org(verb->registry),
				verb->kind == REGISTRY_DATASET ? "" : "the built-in ones and ");
	if (shallow)
		cli_note(shallow);
}

int cmd_registry_list(struct verb *verb, char **args, struct error *err)
{
	jv entries, entry, shown;

	(void)args;
	if ((how.contains && task_set_reference(&how.member, how.contains, err) < 0) ||
	    verb_open(verb, err) < 0 ||
	    registry_list(&entries, verb->registry, verb->kind, err) < 0)
		return -1;
	verb->value = jv_array();
	json_each(entries, i, entry) {
		if (!how.include_public &&
		    !json_has_text(entry, "org", registry_org(verb->registry)))
			continue;
		if (verb_describe(&shown, verb, entry, err) < 0) {
			warning("'%s' is left out: %s", json_get_text(entry, "ref", ""),
				err->message);
			continue;
		}

		bool wanted = matches(shown), full = json_length(verb->value) == how.limit;

		if (wanted && !full)
			json_append(&verb->value, jv_copy(shown));
		jv_free(shown);
		if (wanted && full) {
			cli_note("there are more; raise --limit to see them");
			break;
		}
	}
	jv_free(entries);
	if (json_length(verb->value))
		print_list(verb);
	else if (!verb->json)
		explain_nothing(verb);
	return 0;
}
