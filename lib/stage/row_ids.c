#include "stage/row_ids.h"

#include <stdlib.h>

#include "data/draw.h"

/* How often the id has come before, within `scope`. */
static uint32_t occurrence(struct row_ids *ids, const char *scope, const char *id)
{
	char *key = xformat("%s\n%s", scope ? scope : "", id);
	struct digest digest = digest_of_bytes(span_of(key));
	unsigned long table = strtoul(digest.hex + sizeof(digest.hex) - 5, NULL, 16) % ID_TABLES;

	free(key);
	return counter_add(&ids->tables[table], &digest);
}

int row_ids_make(jv *out, struct row_ids *ids, const char *task, jv row, const char *field,
		 struct error *err)
{
	if (!field) {
		struct digest digest = digest_of_json(row);
		uint32_t earlier = occurrence(ids, task, digest.hex);

		*out = earlier ? jv_string_fmt("%.16s-%u", digest.hex, earlier)
			       : jv_string_sized(digest.hex, 16);
		return 0;
	}

	jv id = json_scalar_text(json_get(row, field));

	if (!json_span(id).len) {
		error_format(err, "the row has no id in its field '%s'", field);
	} else if (occurrence(ids, task, json_text(id))) {
		error_format(err, "an earlier row has the same '%s', %s", field, json_text(id));
	} else {
		*out = id;
		return 0;
	}
	jv_free(id);
	return error_hint(err,
			  "give each row an id of its own, or remove 'id' from the dataset block");
}

int64_t row_ids_rank(struct row_ids *ids, const char *id, int64_t seed)
{
	char *name = xformat("%s\n%u", id, occurrence(ids, "/", id));
	int64_t rank = draw_rank(seed, name);

	free(name);
	return rank;
}

void row_ids_release(struct row_ids *ids)
{
	for (size_t i = 0; i < ID_TABLES; i++)
		counter_release(&ids->tables[i]);
}
