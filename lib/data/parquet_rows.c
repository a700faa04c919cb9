/* Rows from Parquet, which the duckdb program turns into JSON Lines as they are read. */
#include <ctype.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/child.h"
#include "base/file.h"
#include "data/format.h"
#include "data/image.h"
#include "spec/dataset.h"
#include "spec/provider.h"

#define AS_JSON " TO '/dev/stdout' (FORMAT json);"
#define OPEN_FILE                                                                                  \
	"SET autoinstall_known_extensions = false; SET threads = 1; SET temp_directory = '';"      \
	"CREATE VIEW given AS FROM read_parquet('/dev/fd/3', hive_partitioning = false);"
#define IMAGE_TYPE "STRUCT(bytes BLOB, path VARCHAR)"
#define PACKED "data:;base64,"
/* The first that has variables and query(). */
#define OLDEST_DUCKDB "1.1"
#define INSTALL_HINT                                                                               \
	"install DuckDB's command line (conda-forge calls it duckdb-cli), or convert the file to " \
	"JSON Lines"

/*
 * The file is duckdb's descriptor 3, so that no name has to be quoted. The first line that it
 * writes has the schema, and lists the columns of bytes, which JSON would not tell from text. The
 * Hub's columns of images are asked for as base64, which is a third of the length that duckdb would
 * give them.
 */
static char query[] = OPEN_FILE
	"CREATE MACRO packed(image) AS CASE WHEN image IS NOT NULL THEN"
	" {bytes: '" PACKED "' || base64(image['bytes']), path: image['path']} END;"
	"SET VARIABLE picked = (SELECT string_agg(replace(CASE column_type"
	" WHEN '" IMAGE_TYPE "' THEN 'packed(@) AS @'"
	" WHEN '" IMAGE_TYPE "[]' THEN '[packed(one) FOR one IN given.@] AS @'"
	" ELSE '@' END, '@', '\"' || replace(column_name, '\"', '\"\"') || '\"'))"
	" FROM (DESCRIBE given));"
	"COPY (SELECT list(column_name) AS binary,"
	" (SELECT list({name: name, children: num_children,"
	" type: converted_type}) FROM parquet_schema('/dev/fd/3')) AS schema FROM (DESCRIBE given)"
	" WHERE column_type = 'BLOB')" AS_JSON
	"COPY (FROM query('FROM given SELECT ' || getvariable('picked')))" AS_JSON;
/* For counting: a heading line, and then a short line for each row. */
static char counting_query[] =
	OPEN_FILE "COPY (SELECT 0 AS n)" AS_JSON "COPY (SELECT 0 AS n FROM given)" AS_JSON;

struct parquet_rows {
	struct stream base;
	struct stream *lines;
	const char *name;
	pid_t pid;
	int errors; /* duckdb's stderr */
	int64_t count;
	jv heading, place;
	struct row_reading how;
	jv names; /* the file's tree of fields, if duckdb renames any */
};

/* duckdb does not tell names apart by case, so it gives the columns `Answer` and `answer` as
 * `Answer` and `answer_1`. A tree of {name, type, fields} serves to put the file's own back. */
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

/* The tree of a file's fields, from the list of {name, children, type} that its schema is. Absent
 * if duckdb changes no name. */
static jv tree_of_names(jv schema)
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

/* The value with the names of the tree's fields. */
static jv restore_names(jv value, jv tree)
{
	bool is_map = json_has_text(tree, "type", "MAP");
	bool is_renamed = json_is_object(value) &&
			  (is_map || json_length(value) == json_length(json_get(tree, "fields")));
	jv restored = is_renamed ? jv_object() : jv_copy(value), key, member;
	int at = 0;

	json_each(value, i, member)
		restored = jv_array_set(restored, i, restore_names(member, element_of(tree)));
	json_each_member(is_renamed ? value : jv_invalid(), key, member) {
		jv field = is_map ? field_of(field_of(tree, 0), 1) : field_of(tree, at++);
		jv name = json_get(field, "name");

		if (is_map || !json_span(name).len || jv_is_valid(json_get_by(restored, name)))
			name = key;
		restored = jv_object_set(restored, jv_copy(name), restore_names(member, field));
	}
	return restored;
}

/* duckdb writes a byte that is not plain ASCII as \xNN. */
static void add_bytes(struct buf *out, struct span text)
{
	for (size_t i = 0; i < text.len; i++) {
		const char *at = text.data + i;

		if (*at == '\\' && i + 3 < text.len) {
			buf_add_char(out, (char)strtol((char[]){ at[2], at[3], '\0' }, NULL, 16));
			i += 3;
		} else {
			buf_add_char(out, *at);
		}
	}
}

/* Sets *out to an image's part, or to text; to absent if the bytes are neither. */
static int read_bytes(jv *out, jv escaped, struct error *err)
{
	struct buf bytes = BUF_INIT;
	int result = 0;

	if (!span_starts(json_span(escaped), PACKED) ||
	    !image_add_data_url(&bytes, json_text(escaped)))
		add_bytes(&bytes, json_span(escaped));
	*out = jv_invalid();
	if (image_media_type(span_of_buf(&bytes)))
		result = image_keep(out, span_of_buf(&bytes), err);
	else if (text_valid_utf8(span_of_buf(&bytes)) == bytes.len)
		*out = json_from_span(span_of_buf(&bytes));
	buf_release(&bytes);
	return result;
}

/* Returns 1 and the value with each {bytes, path} as an image's part, or 0 if it holds none. */
static int take_images(jv *out, jv value, struct error *err)
{
	jv changed = jv_invalid(), key, member, taken;
	int got = 0;

	if (json_length(value) == 2 && jv_is_valid(json_get(value, "path")) &&
	    json_is_text(json_get(value, "bytes"))) {
		if (read_bytes(out, json_get(value, "bytes"), err) < 0)
			return -1;
		if (image_is_part(*out))
			return 1;
		jv_free(*out);
		return 0;
	}
	json_each(value, i, member) {
		if (got >= 0 && (got = take_images(&taken, member, err)) > 0)
			changed = jv_array_set(jv_is_valid(changed) ? changed : jv_copy(value), i,
					       taken);
	}
	json_each_member(value, key, member) {
		if (got >= 0 && (got = take_images(&taken, member, err)) > 0)
			changed = jv_object_set(jv_is_valid(changed) ? changed : jv_copy(value),
						jv_copy(key), taken);
	}
	return json_return(out, changed, got < 0 ? -1 : jv_is_valid(changed));
}

static int decode(jv *row, jv binary, struct error *err)
{
	jv column, value;

	json_each(binary, i, column) {
		if (!json_is_text(json_get_by(*row, column)))
			continue;
		if (read_bytes(&value, json_get_by(*row, column), err) < 0)
			return -1;
		if (jv_is_valid(value))
			*row = jv_object_set(*row, jv_copy(column), value);
	}

	int got = take_images(&value, *row, err);

	if (got > 0)
		json_replace(row, value);
	return got < 0 ? -1 : 0;
}

static int find_program(char **out, struct error *err)
{
	if (child_find_program(out, "duckdb", err) == 0)
		return 0;
	error_format(err, "reading Parquet needs the program 'duckdb', which is not on PATH");
	return error_hint(err, INSTALL_HINT);
}

int parquet_check_program(struct error *err)
{
	struct buf said = BUF_INIT;
	char *program;

	if (find_program(&program, err) < 0)
		return -1;

	int result =
		child_run_in(&said, JSON_TEXTS(program, "--version"), environ, span_of(""), err);
	const char *version = buf_text(&said) + text_starts(buf_text(&said), "v");
	int len = (int)strspn(version, "0123456789.");

	if (result == 0 && len && strverscmp(version, OLDEST_DUCKDB) < 0)
		result = error_set(err,
				   "reading Parquet needs duckdb " OLDEST_DUCKDB
				   " or later, and '%s' is version %.*s",
				   program, len, version);
	buf_release(&said);
	free(program);
	return result < 0 ? error_hint(err, INSTALL_HINT) : 0;
}

/* Fails unless duckdb ended well, with the first line of what it said. */
static int finish(struct parquet_rows *self, struct error *err)
{
	char text[512] = "";
	int status = 0;

	if (self->pid && waitpid(self->pid, &status, 0) < 0)
		return error_system(err, "cannot wait for duckdb");
	self->pid = 0;
	if (!status)
		return 0;
	if (parquet_check_program(err) < 0)
		return error_prefix(err, "%s", self->name);
	if (pread(self->errors, text, sizeof(text) - 1, 0) <= 0)
		strcpy(text, "it was stopped");
	error_format(err, "%s: duckdb cannot read it: %s", self->name,
		     text_excerpt((struct span){ text, strcspn(text, "\n") }, 200).text);
	return error_hint(err, "see whether the file is whole, and there is memory enough");
}

static int read_heading(struct parquet_rows *self, struct error *err)
{
	int got = stream_next(&self->heading, self->lines, err);

	if (got > 0 && format_revision(self->how) >= REVISION_2)
		self->names = tree_of_names(json_get(self->heading, "schema"));
	return got;
}

/* A column keeps duckdb's name too if the task uses that one. */
static jv with_own_names(const struct parquet_rows *self, owned_jv row)
{
	jv restored = restore_names(row, self->names), name, value;

	json_each_member(row, name, value) {
		if (!jv_is_valid(json_get_by(restored, name)) &&
		    dataset_uses_field(self->how.task, json_text(name)))
			restored = jv_object_set(restored, jv_copy(name), jv_copy(value));
	}
	jv_free(row);
	return restored;
}

static int next_row(jv *out, struct stream *base, struct error *err)
{
	struct parquet_rows *self = (struct parquet_rows *)base;
	jv row;
	int got = jv_is_valid(self->heading) ? 1 : read_heading(self, err);

	if (got > 0)
		got = stream_next(&row, self->lines, err);
	if ((!got || self->lines->torn) && finish(self, err) < 0)
		return -1;
	if (!got)
		return 0;
	json_replace(&self->place,
		     jv_string_fmt("%s: row %lld", self->name, (long long)++self->count));
	base->name = json_text(self->place);
	if (got < 0)
		return stream_blame(base, err);
	if (decode(&row, json_get(self->heading, "binary"), err) < 0) {
		jv_free(row);
		return stream_blame(base, err);
	}
	*out = jv_is_valid(self->names) ? with_own_names(self, row) : row;
	return 1;
}

static void release(struct stream *base)
{
	struct parquet_rows *self = (struct parquet_rows *)base;

	if (self->pid) {
		kill(self->pid, SIGKILL);
		waitpid(self->pid, NULL, 0);
	}
	if (self->errors >= 0)
		close(self->errors);
	stream_free(self->lines);
	jv_free(self->heading);
	jv_free(self->names);
	jv_free(self->how.task);
	jv_free(self->place);
}

static int start(struct parquet_rows *self, char *program, int fd, struct error *err)
{
	char *argv[] = { program,
			 "-init",
			 "/dev/null",
			 "-batch",
			 "-bail",
			 "-c",
			 self->how.is_counting ? counting_query : query,
			 NULL };
	posix_spawn_file_actions_t actions;
	struct input *input;
	int ends[2];

	if ((self->errors = file_scratch(err)) < 0)
		return -1;
	if (pipe2(ends, O_CLOEXEC) < 0)
		return error_system(err, "cannot start duckdb");
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
	posix_spawn_file_actions_adddup2(&actions, self->errors, STDERR_FILENO);
	posix_spawn_file_actions_adddup2(&actions, fd, 3);
	posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);

	char **environment = provider_keyless_environment();
	int code = posix_spawn(&self->pid, program, &actions, NULL, argv, environment);

	free((void *)environment);
	posix_spawn_file_actions_destroy(&actions);
	close(ends[1]);
	if (input_new(&input, ends[0], NULL, err) < 0)
		return -1;
	self->lines = json_rows_open(input, NULL, self->how);
	return code ? error_set(err, "cannot start '%s': %s", program, strerror(code)) : 0;
}

int parquet_rows_open(struct stream **out, int fd, const char *name, struct row_reading how,
		      struct error *err)
{
	struct parquet_rows *self = xalloc(sizeof(*self));
	char *program = NULL;

	self->base = (struct stream){ .next = next_row, .release = release };
	self->name = name;
	self->errors = -1;
	self->how =
		(struct row_reading){ .task = jv_copy(how.task), .is_counting = how.is_counting };

	int result = find_program(&program, err) < 0 ? -1 : start(self, program, fd, err);

	close(fd);
	free(program);
	if (result < 0) {
		stream_free(&self->base);
		return error_prefix(err, "%s", name);
	}
	*out = &self->base;
	return 0;
}
