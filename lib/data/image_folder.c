#include "data/image_folder.h"

#include <string.h>

#include "spec/dataset.h"

/* The field for the images that a column names; absent if it names none. */
static jv field_for(const char *column)
{
	static const char *const endings[][2] = { { "file_name", "image" },
						  { "file_names", "images" } };

	for (size_t i = 0; i < ARRAY_SIZE(endings); i++) {
		size_t len = text_ends(column, endings[i][0])
				     ? strlen(column) - strlen(endings[i][0])
				     : 1;

		if (!len)
			return jv_string(endings[i][1]);
		if (len > 1 && column[len - 1] == '_')
			return jv_string_sized(column, (int)len - 1);
	}
	return jv_invalid();
}

static bool leaves_folder(jv names)
{
	const char *name = json_is_text(names) ? span_trim(json_span(names)).data : "";
	bool leaves = json_is_object(names) || *name == '/' || text_starts(name, "../") ||
		      strstr(name, "/../");
	jv element;

	json_each(names, i, element)
		leaves = leaves || leaves_folder(element);
	return leaves;
}

int image_folder_attach(jv *row, struct image_reader *image_reader, jv task, jv pin, jv origin,
			struct error *err)
{
	jv given = jv_copy(*row), fields = jv_array(), column, names;
	int result = 0;

	json_each_member(given, column, names) {
		jv field = field_for(json_text(column));

		if (jv_is_valid(field) && !jv_is_valid(json_get_by(*row, field)) &&
		    dataset_uses_field(task, json_text(field))) {
			*row = jv_object_set(*row, jv_copy(field), jv_copy(names));
			json_append(&fields, jv_copy(field));
			if (leaves_folder(names)) {
				error_format(err,
					     "'%s' names a file outside the folder of the rows",
					     json_text(column));
				result =
					error_hint(err, "move the image in, or name that column in "
							"'images.fields'");
			}
		}
		jv_free(field);
	}

	jv wanted = JV_OBJECT(jv_string("images"), JV_OBJECT(jv_string("fields"), fields));

	if (result == 0)
		result = attach_images(row, image_reader, wanted, pin, origin, err);
	jv_free(wanted);
	jv_free(given);
	return result;
}
