#include "store/describe.h"
#include "task_set/verbs.h"
#include "view/table.h"

static void print_set(struct cli_registry *use)
{
	static const char *const keys[] = { "description", "source", "tags", NULL };
	jv rows = JV_ARRAY(JV_ARRAY(jv_string("MEMBER"), jv_string("RESOLUTION"),
				    jv_string("VERSION"), jv_string("NOTES"))),
	   member;

	json_each(json_get(use->value, "members"), i, member) {
		json_append(&rows, JV_ARRAY(cell_of(json_get(member, "ref")),
					    cell_of(json_get(member, "resolution")),
					    cell_of(json_get(member, "version")),
					    jv_string(json_get_text(member, "notes", ""))));
	}
	cli_registry_show(use, use->value, keys);
	buf_add_char(&use->text, '\n');
	table_print(&use->text, rows, "");
	jv_free(rows);
}

static void suggest_fetching(const struct cli_registry *use)
{
	const char *shallow = registry_shallow_hint(use->registry);
	jv member;

	json_each(json_get(use->value, "members"), i, member) {
		if (shallow && !json_given(json_get(member, "version"))) {
			cli_note(shallow);
			return;
		}
	}
}

int cli_task_set_info(int argc, char **argv)
{
	static const struct cli_command command = {
		"task-set info", "[ORG/]NAME [options]",
		"Show a set, and what each member resolves to for you.", 1, 1
	};
	struct cli_registry use = { .kind = REGISTRY_SET };
	jv entry = jv_invalid();
	struct error err;

	cli_registry_parse(&use, argc, argv, &command, CLI_READS, NULL, NULL);

	bool failed = cli_registry_open(&use, &err) < 0 ||
		      registry_get(&entry, use.registry, REGISTRY_SET, argv[0], &err) < 0 ||
		      describe_set(&use.value, use.registry, entry, &err) < 0;

	if (!failed && !use.json)
		print_set(&use);
	if (!failed)
		suggest_fetching(&use);
	jv_free(entry);
	return cli_registry_finish(&use, failed ? -1 : 0, &err);
}
