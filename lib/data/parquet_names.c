/* A node of the tree is {name, type, fields}. */
#include "data/parquet_names.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

struct schema_cursor {
	jv schema;
	int at;
	bool has_clash;
};

/* Adds the name to a set, and returns whether one like it was there. */
static bool clashes(jv *seen, const char *name)
{
	char *lower = xstrdup(name);

	for (char *c = lower; *c; c++)
		*c = (char)tolower((uint8_t)*c);

	bool was_there = json_has(*seen, lower);

	json_set(seen, lower, jv_true());
	free(lower);
	return was_there;
}

static jv read_node(struct schema_cursor *cursor, int depth)
{
	jv node = jv_copy(json_at(cursor->schema, cursor->at++));
	jv fields = jv_array(), seen = jv_object();
	int64_t count = depth < MAX_NESTING ? json_get_count(node, "children") : 0;

	for (int i = 0; i < count && json_is_object(json_at(cursor->schema, cursor->at)); i++) {
		json_append(&fields, read_node(cursor, depth + 1));
		cursor->has_clash |= clashes(&seen, json_get_text(json_at(fields, i), "name", ""));
	}
	json_set(&node, "fields", fields);
	jv_free(seen);
	return node;
}

jv parquet_names_tree(jv schema)
{
	struct schema_cursor cursor = { .schema = schema };
	jv tree = json_is_object(json_at(schema, 0)) ? read_node(&cursor, 0) : jv_invalid();

	if (!cursor.has_clash)
		json_replace(&tree, jv_invalid());
	return tree;
}

static borrowed_jv field_of(jv node, int index)
{
	return json_at(json_get(node, "fields"), index);
}

/* A list is a group around a repeated group, which is the element or else has it as its one
 * field. */
static borrowed_jv element_of(jv node)
{
	jv repeated = json_has_text(node, "type", "LIST") ? field_of(node, 0) : node;

	return json_has_text(node, "type", "LIST") && json_length(json_get(repeated, "fields")) == 1
		       ? field_of(repeated, 0)
		       : repeated;
}

static jv restore_object(jv value, jv node)
{
	bool is_map = json_has_text(node, "type", "MAP");
	jv restored = jv_object(), key, member;
	int at = 0;

	if (!is_map && json_length(value) != json_length(json_get(node, "fields"))) {
		jv_free(restored);
		return jv_copy(value);
	}
	json_each_member(value, key, member) {
		jv field = is_map ? field_of(field_of(node, 0), 1) : field_of(node, at++);
		jv name = json_get(field, "name");

		if (is_map || !json_span(name).len || jv_is_valid(json_get_by(restored, name)))
			name = key;
		restored = jv_object_set(restored, jv_copy(name),
					 parquet_names_restore(member, field));
	}
	return restored;
}

jv parquet_names_restore(jv value, jv tree)
{
	if (json_is_object(value))
		return restore_object(value, tree);

	jv restored = jv_copy(value), element;

	json_each(value, i, element)
		restored =
			jv_array_set(restored, i, parquet_names_restore(element, element_of(tree)));
	return restored;
}
