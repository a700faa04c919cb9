#include "data/attach.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "data/image.h"
#include "spec/dataset.h"

struct row_source {
	struct image_reader *image_reader;
	jv pin, origin;
};

/* The image's path from the top of the source. The origin of a row in a source of many files is
 * "SOURCE/FILE: line N". */
static char *from_top(const struct row_source *from, const char *name)
{
	const char *source = json_get_text(from->pin, "source", "");
	const char *origin = json_is_text(from->origin) ? json_text(from->origin) : "";

	if (!*source || !text_starts(origin, source) || *name == '/')
		return xstrdup(name);
	origin += strlen(source);
	origin += *origin == '/';
	return xformat("%.*s%s", (int)(path_name(origin) - origin), origin, name);
}

static int find_on_hub(char **out, const struct row_source *from, const char *path,
		       struct error *err)
{
	struct image_reader *self = from->image_reader;
	jv source = JSON_PICK(from->pin, "source", "resolved_revision");
	char *plain = path_normalize(path);
	int result = 0;

	if (!self->hub || !json_equal(source, self->source)) {
		hub_free(self->hub);
		self->hub = NULL;
		result = hub_open(&self->hub, json_get_text(source, "source", ""),
				  json_get_text(source, "resolved_revision", ""), err);
	}
	json_replace(&self->source, source);
	if (result == 0)
		result = hub_file(out, self->hub, plain, err);
	free(plain);
	return result;
}

static int find_here(char **out, const struct row_source *from, const char *relative,
		     struct error *err)
{
	jv local = json_get(from->pin, "local");
	const char *root = json_get_text(local, "root", NULL);
	char *path = path_from(json_get_text(local, "directory", "."), relative);
	char *real = realpath(path, NULL), *inside = path_join(root ? root : "/", "");
	int result = -1;

	if (!real) {
		error_format_system(err, "cannot read it");
		error_format_hint(err, "an image is named from the folder of the file of rows");
	} else if (root && !text_starts(real, inside)) {
		error_format(err, "it lies outside the folder of the rows");
		error_format_hint(err, "a task that is not named by its path may read only there; "
				       "move the image");
	} else if (!file_is_regular(real)) {
		error_format(err, "it is not a file");
	} else {
		*out = xstrdup(real);
		result = 0;
	}
	free(inside);
	free(real);
	free(path);
	return result;
}

static int read_named(struct buf *out, const struct row_source *from, const char *name,
		      struct error *err)
{
	if (text_starts(name, "data:"))
		return image_add_data_url(out, name) ? 0 : error_set(err, "it is not base64");
	if (strstr(name, "://")) {
		error_format(err, "assay fetches no address that a row gives");
		return error_hint(err, "download the image, and name the file");
	}

	char *relative = from_top(from, name), *path = NULL;
	int result = json_has(from->pin, "resolved_revision")
			     ? find_on_hub(&path, from, relative, err)
			     : find_here(&path, from, relative, err);

	if (result == 0)
		result = file_read(out, path, MAX_RECORD_BYTES, err);
	free(path);
	free(relative);
	return result;
}

/* Sets *out to a part, or to null for an empty cell. */
static int attach_one(jv *out, const struct row_source *from, jv value, struct error *err)
{
	struct span given =
		span_trim(json_span(json_is_object(value) ? json_get(value, "path") : value));

	if (image_is_part(value) || !json_given(value) || (json_is_text(value) && !given.len)) {
		*out = json_is_object(value) ? jv_copy(value) : jv_null();
		return 0;
	}
	if (!given.len || json_has(value, "bytes")) {
		error_format(err,
			     "it holds neither a file's name nor a PNG, JPEG, GIF or WebP image");
		return error_hint(err, "correct the row, or 'images.fields'");
	}

	char *name = span_dup(given);
	struct buf bytes = BUF_INIT;
	int result = 0;

	if (read_named(&bytes, from, name, err) < 0 ||
	    image_keep(out, span_of_buf(&bytes), err) < 0)
		result = error_prefix(err, "'%.200s'",
				      text_starts(name, "data:") ? "data:..." : name);
	buf_release(&bytes);
	free(name);
	return result;
}

/* In a list that already has an image, the texts are shown as they are, not read as file names. */
static int attach_list(jv *out, const struct row_source *from, jv list, struct error *err)
{
	jv element, part;

	json_each(list, i, element) {
		if (image_is_part(element)) {
			*out = jv_copy(list);
			return 0;
		}
	}

	jv parts = jv_array();
	int result = 0;

	json_each(list, i, element) {
		if (result == 0 && (result = attach_one(&part, from, element, err)) == 0 &&
		    json_given(part))
			json_append(&parts, part);
	}
	if (!json_length(parts))
		json_replace(&parts, jv_null());
	return json_return(out, parts, result);
}

static int attach_fields(jv *row, const struct row_source *from, jv fields, struct error *err)
{
	jv field, attached;

	json_each(fields, i, field) {
		jv value = json_get_by(*row, field);

		if (!jv_is_valid(value))
			return dataset_refuse_column(*row, json_text(field), err);
		if ((json_is_list(value) ? attach_list : attach_one)(&attached, from, value, err) <
		    0)
			return error_prefix(err, "the image in '%s'", json_text(field));
		*row = jv_object_set(*row, jv_copy(field), attached);
	}
	return 0;
}

int attach_images(jv *row, struct image_reader *image_reader, jv task, jv pin, jv origin,
		  struct error *err)
{
	return attach_fields(row, &(struct row_source){ image_reader, pin, origin },
			     json_get(json_get(task, "images"), "fields"), err);
}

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

int attach_folder_images(jv *row, struct image_reader *image_reader, jv task, jv pin, jv origin,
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
	if (result == 0)
		result = attach_fields(row, &(struct row_source){ image_reader, pin, origin },
				       fields, err);
	jv_free(fields);
	jv_free(given);
	return result;
}

void image_reader_release(struct image_reader *image_reader)
{
	hub_free(image_reader->hub);
	jv_free(image_reader->source);
}
