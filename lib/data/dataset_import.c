#include <ctype.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/yaml_print.h"
#include "data/dataset_folder.h"
#include "data/hub.h"
#include "data/image.h"
#include "data/pin.h"
#include "data/rows.h"
#include "spec/item.h"

#define ROWS_FILE "rows.jsonl"

static bool holds_image(jv value)
{
	bool found = image_is_part(value);
	jv key, member;

	json_each(value, i, member)
		found = found || holds_image(member);
	json_each_member(value, key, member)
		found = found || holds_image(member);
	return found;
}

static int add_column(jv *messages, const char *role, jv row, const char *column, struct error *err)
{
	jv text = column ? json_scalar_text(json_get(row, column)) : jv_invalid();

	if (jv_is_valid(text))
		json_append(messages, item_message(role, text));
	else if (column)
		return error_set(err, "the row has no text in the column '%s'", column);
	return 0;
}

static int reshape(jv *row, const struct dataset_import *import, struct error *err)
{
	jv messages = jv_array();
	int result = 0;

	if (import->system_prompt)
		json_append(&messages, item_message("system", jv_string(import->system_prompt)));
	if (add_column(&messages, "user", *row, import->user_field, err) < 0 ||
	    add_column(&messages, "assistant", *row, import->assistant_field, err) < 0)
		result = -1;
	else if (import->user_field)
		json_replace(row, JSON_OBJECT({ "messages", jv_copy(messages) }));
	jv_free(messages);
	if (result < 0 || !holds_image(*row))
		return result;
	error_format(err, "the row holds an image, which JSON Lines cannot keep");
	return error_hint(err, "name the dataset in the task as " HUB_SCHEME "OWNER/NAME");
}

static int save_rows(const char *folder, jv block, jv pin, const struct dataset_import *import,
		     struct error *err)
{
	char *path = path_join(folder, ROWS_FILE);
	struct stream *rows = NULL;
	struct writer *file = NULL;
	int got = rows_open_for(&rows, jv_invalid(), block, pin, import->repository, err) < 0
			  ? -1
			  : writer_create(&file, path, err);
	jv row;

	while (got == 0 && (got = stream_next(&row, rows, err)) > 0) {
		got = reshape(&row, import, err) < 0 ? stream_blame(rows, err)
						     : writer_record(file, row, err);
		jv_free(row);
	}
	if (got == 0)
		got = writer_commit(file, false, err);
	writer_free(file);
	stream_free(rows);
	free(path);
	return got;
}

static int save_description(const char *folder, jv block, jv pin, struct error *err)
{
	const char *source = json_get_text(block, "source", "");
	char *path = path_join(folder, DATASET_FILE), *name = xstrdup(path_name(source));

	for (char *c = name; *c; c++)
		*c = (char)(*c == '_' || *c == '.' ? '-' : tolower((uint8_t)*c));

	jv description = JSON_OBJECT(
		{ "name", jv_string(name) },
		{ "source",
		  jv_string_fmt("%s@%s", source, json_get_text(pin, "resolved_revision", "")) },
		{ "splits",
		  JV_OBJECT(jv_copy(json_at(json_get(block, "split"), 0)), jv_string(ROWS_FILE)) });
	int result = yaml_save(path, description, err);

	jv_free(description);
	free(name);
	free(path);
	return result;
}

static jv block_of(const struct dataset_import *import)
{
	const char *scheme = text_starts(import->repository, HUB_SCHEME) ? "" : HUB_SCHEME;

	return JSON_OBJECT(
		{ "source", jv_string_fmt("%s%s", scheme, import->repository) },
		{ "split", JSON_TEXTS(import->split ? import->split : "train") },
		{ "config", import->config ? JSON_TEXTS(import->config) : jv_invalid() },
		{ "revision", import->revision ? jv_string(import->revision) : jv_invalid() });
}

int dataset_import(char **out, const struct dataset_import *import, struct error *err)
{
	if (!import->user_field && (import->assistant_field || import->system_prompt)) {
		error_format(err, "messages need the user's part");
		return error_hint(err, "add --user-field COLUMN");
	}

	struct pinning pinning = { .source = NULL };
	jv block = block_of(import), pin = jv_invalid();
	char *folder = NULL;
	bool failed = pin_block(&pin, &pinning, block, ".", err) < 0 ||
		      dataset_scratch(&folder, err) < 0 ||
		      save_rows(folder, block, pin, import, err) < 0 ||
		      save_description(folder, block, pin, err) < 0;

	if (!failed)
		*out = xstrdup(folder);
	else if (folder)
		directory_remove(folder, ERROR_IGNORED);
	free(folder);
	pinning_release(&pinning);
	jv_free(pin);
	jv_free(block);
	return failed ? -1 : 0;
}
