#include "score/groups.h"

#include <string.h>

/* Each has its figures in metrics.json, which is held and read whole. */
#define MAX_GROUPS 10000

borrowed_jv record_row_field(jv record, jv field)
{
	jv row = json_get(record, "row");

	return json_get_by(json_is_object(row) ? row : record, field);
}

jv group_values(jv record)
{
	jv fields = json_get(record, "group_by"), field;
	jv values = json_length(fields) ? jv_object() : jv_invalid();

	json_each(fields, i, field) {
		if (json_is_text(field))
			json_set(&values, json_text(field),
				 json_or_null(record_row_field(record, field)));
	}
	return values;
}

static jv name_of(jv value)
{
	return json_is_text(value) ? jv_copy(value) : json_printed(value, JSON_CANONICAL);
}

/* Takes a member of the field's list that is KEY=VALUE. The first with each key counts. */
static bool add_pair(jv *groups, jv values, jv field, struct span text)
{
	const char *sign = text.len ? memchr(text.data + 1, '=', text.len - 1) : NULL;

	if (!sign)
		return false;

	size_t len = (size_t)(sign - text.data);
	jv key = json_from_span((struct span){ text.data, len });

	if (jv_is_valid(json_get_by(values, key)))
		json_replace(&key, jv_string_fmt("%s.%s", json_text(field), json_text(key)));
	if (!jv_is_valid(json_get_by(*groups, key)))
		*groups = jv_object_set(
			*groups, jv_copy(key),
			JV_OBJECT(json_from_span(span_after(text, len + 1)), jv_true()));
	jv_free(key);
	return true;
}

jv groups_named(jv values)
{
	jv groups = json_length(values) ? jv_object() : jv_invalid(), field, value, member;

	json_each_member(values, field, value) {
		jv names = json_is_list(value) ? jv_object() : JV_OBJECT(name_of(value), jv_true());

		json_each(value, i, member) {
			if (!add_pair(&groups, values, field, json_span(member)))
				names = jv_object_set(names, name_of(member), jv_true());
		}
		if (json_length(names))
			groups = jv_object_set(groups, jv_copy(field), jv_copy(names));
		jv_free(names);
	}
	return groups;
}

int groups_admit(struct numbering *seen, jv item, struct error *err)
{
	jv values = group_values(item), groups = groups_named(values), field, names, name, mark;
	int result = 0;

	json_each_member(groups, field, names) {
		json_each_member(names, name, mark) {
			if (numbering_of(seen, field, name) != MAX_GROUPS)
				continue;
			error_format(err, "with '%s' the run has more than the limit of %d groups",
				     json_text(field), MAX_GROUPS);
			result = error_hint(err, "in 'group_by', name only fields that have few "
						 "values, such as a topic");
		}
	}
	jv_free(groups);
	jv_free(values);
	return result;
}
