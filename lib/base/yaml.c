#include "base/yaml.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <yaml.h>

#include "base/file.h"

/* Line numbers serve only messages, so few are stored. Past these limits, a message gives the line
 * of the parent key. */
#define LEVELS_WITH_LINES 3
#define LINES_IN_LEVEL 100000
#define LONGEST_PATH 256
#define STANDARD_TAG "tag:yaml.org,2002:"
#define CONTAINERS_A_CHECK 100000

struct loader {
	yaml_parser_t parser;
	yaml_event_t event; /* the one being looked at */
	struct span text;
	bool is_python;
	size_t line, containers;
	struct buf path;
	jv lines;
	int lines_kept[LEVELS_WITH_LINES + 1];
	jv anchors; /* name to [value, nodes, bytes, height] */
	/* The document's size once its aliases are expanded. */
	double nodes, bytes;
	int deepest;
};

static int load_node(jv *out, struct loader *loader, int depth, struct error *err);

static size_t line_at(struct span text, size_t offset)
{
	size_t line = 1;

	for (size_t i = 0; i < offset && i < text.len; i++)
		line += text.data[i] == '\n';
	return line;
}

/* Looks for code fences and no-break spaces, as in text pasted from a page or a chat. Returns
 * whether it set a hint. */
static bool hint_at_pasted_text(const struct loader *loader, struct error *err)
{
	static const char *const spaces[] = { ":\u00A0", "-\u00A0", "\n\u00A0", " \u00A0" };

	if (span_starts(span_trim(loader->text), "```")) {
		error_format_hint(err, "remove the lines of ``` around it");
		return true;
	}
	for (size_t i = 0; i < ARRAY_SIZE(spaces); i++) {
		const char *at = span_find(loader->text, span_of(spaces[i]));
		size_t line = at ? line_at(loader->text, (size_t)(at + 1 - loader->text.data)) : 0;

		if (at && line <= loader->line) {
			error_format_hint(err,
					  "line %zu has a no-break space, which YAML takes for "
					  "text; type a plain space there",
					  line);
			return true;
		}
	}
	return false;
}

static int syntax_error(struct loader *loader, struct error *err)
{
	const yaml_parser_t *parser = &loader->parser;
	const char *problem = parser->problem ? parser->problem : "out of memory";

	if (parser->error == YAML_READER_ERROR) {
		loader->line = line_at(loader->text, parser->problem_offset);
		if (!strstr(problem, "UTF-8") && parser->problem_value > 0)
			error_format(err, "invalid YAML: %s", problem);
		else
			error_format(err, "the text is not UTF-8");
		return error_hint(err, "save the file as plain text in UTF-8");
	}
	loader->line = parser->problem_mark.line + 1;
	if (parser->context && parser->context_mark.line != parser->problem_mark.line)
		error_format(err, "invalid YAML: %s (%s that starts on line %zu)", problem,
			     parser->context, parser->context_mark.line + 1);
	else
		error_format(err, "invalid YAML: %s", problem);
	if (hint_at_pasted_text(loader, err))
		return -1;
	return error_hint(err, "indent with spaces, not tabs; close each quote and bracket; put "
			       "text that holds ': ' or starts with '{' or '@' in quotes");
}

static int advance(struct loader *loader, struct error *err)
{
	yaml_event_delete(&loader->event);
	if (!yaml_parser_parse(&loader->parser, &loader->event))
		return syntax_error(loader, err);
	loader->line = loader->event.start_mark.line + 1;
	return 0;
}

static int grow(struct loader *loader, double nodes, double bytes, int depth, struct error *err)
{
	loader->nodes += nodes;
	loader->bytes += bytes;
	loader->deepest = MAX(loader->deepest, depth);
	if (depth > MAX_NESTING)
		return error_set(err, "nested more than %d levels deep, which is the limit",
				 MAX_NESTING);
	if (loader->nodes > MAX_YAML_NODES || loader->bytes > 4.0 * MAX_YAML_BYTES) {
		error_format(err, "past the limit of %d nodes or %zu MiB once aliases are expanded",
			     MAX_YAML_NODES, 4 * MAX_YAML_BYTES >> 20);
		return error_hint(err, "keep rows in a JSON Lines file");
	}
	return 0;
}

static jv python_word(const char *text)
{
	static const char *const yes[] = { "True", "TRUE", "yes", "Yes", "YES",
					   "on",   "On",   "ON",  NULL };
	static const char *const no[] = { "False", "FALSE", "no",  "No", "NO",
					  "off",   "Off",   "OFF", NULL };

	if (text_among(text, yes) || text_among(text, no))
		return jv_bool(text_among(text, yes));
	return strcmp(text, "Null") == 0 || strcmp(text, "NULL") == 0 ? jv_null() : jv_invalid();
}

static jv plain_scalar(const struct loader *loader, struct span text)
{
	if (!text.len || span_equal(text, span_of("~")))
		return jv_null();

	jv value = json_from_word(text);

	if (!jv_is_valid(value) && loader->is_python)
		value = python_word(text.data);
	return jv_is_valid(value) ? value : json_from_span(text);
}

static struct span scalar_text(const yaml_event_t *event)
{
	return (struct span){ (const char *)event->data.scalar.value, event->data.scalar.length };
}

static int load_scalar(jv *out, struct loader *loader, struct error *err)
{
	static const char *const typed[] = { STANDARD_TAG "int", STANDARD_TAG "float",
					     STANDARD_TAG "bool", STANDARD_TAG "null", NULL };
	static const char *const textual[] = { STANDARD_TAG "str", STANDARD_TAG "timestamp", "!",
					       NULL };
	const char *tag = (const char *)loader->event.data.scalar.tag;
	struct span text = scalar_text(&loader->event);
	bool plain = loader->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE;

	if (tag && !text_among(tag, typed) && !text_among(tag, textual)) {
		error_format(err, "the YAML tag '%s' is not supported", tag);
		return error_hint(err, "write the value itself, in quotes if it starts with '!'");
	}
	if (grow(loader, 1, (double)text.len, 0, err) < 0)
		return -1;
	*out = (tag ? text_among(tag, typed) : plain) ? plain_scalar(loader, text)
						      : json_from_span(text);
	return 0;
}

static int load_alias(jv *out, struct loader *loader, int depth, struct error *err)
{
	const char *name = (const char *)loader->event.data.alias.anchor;
	jv anchor = json_get(loader->anchors, name);

	if (!jv_is_valid(anchor)) {
		error_format(err, "the alias '*%s' has no anchor before it", name);
		return error_hint(err, "put text that starts with '*' in quotes");
	}
	if (grow(loader, json_number(json_at(anchor, 1)), json_number(json_at(anchor, 2)),
		 depth + (int)json_number(json_at(anchor, 3)), err) < 0)
		return -1;
	*out = jv_copy(json_at(anchor, 0));
	return 0;
}

/* Loads the member `step` of a container, which started on `line`. */
static int load_child(jv *out, struct loader *loader, const char *step, size_t line, int depth,
		      struct error *err)
{
	size_t parent = loader->path.len;

	if (depth <= LEVELS_WITH_LINES) {
		buf_format(&loader->path, "%s%s", parent ? "." : "", step);
		if (loader->path.len <= LONGEST_PATH &&
		    loader->lines_kept[depth]++ < LINES_IN_LEVEL)
			json_set(&loader->lines, loader->path.data, jv_number((double)line));
	}

	int result = load_node(out, loader, depth, err);

	buf_truncate(&loader->path, parent);
	return result;
}

static int load_element(jv *list, struct loader *loader, int depth, struct error *err)
{
	char step[16];
	jv value;

	snprintf(step, sizeof(step), "%d", json_length(*list));
	if (load_child(&value, loader, step, loader->line, depth, err) < 0)
		return -1;
	json_append(list, value);
	return 0;
}

/* Adds what `<<: source` gives to *inherited. Earlier sources win. */
static int inherit(jv *inherited, jv source, struct error *err)
{
	jv element, key;

	json_each(source, i, element) {
		if (inherit(inherited, element, err) < 0)
			return -1;
	}
	json_each_member(source, key, element) {
		if (!jv_is_valid(json_get_by(*inherited, key)))
			*inherited = jv_object_set(*inherited, jv_copy(key), jv_copy(element));
	}
	if (!json_is_object(source) && !json_is_list(source))
		return error_set(err, "'<<' takes a mapping or a list of mappings");
	return 0;
}

static int load_pair(jv *object, jv *inherited, struct loader *loader, int depth, struct error *err)
{
	if (loader->event.type != YAML_SCALAR_EVENT) {
		error_format(err, "a key must be plain text");
		return error_hint(err, "a value that starts with {{ needs quotes: '{{name}}'");
	}

	jv key = json_from_span(scalar_text(&loader->event)), value;
	bool merges = loader->event.data.scalar.plain_implicit && strcmp(json_text(key), "<<") == 0;
	size_t line = loader->line;
	int result = -1;

	if (jv_is_valid(json_get_by(*object, key))) {
		error_format(err, "the key '%s' is given twice", json_text(key));
		error_format_hint(err, "keep one of the two");
	} else if (grow(loader, 1, (double)json_span(key).len, 0, err) == 0 &&
		   advance(loader, err) == 0 &&
		   load_child(&value, loader, json_text(key), line, depth, err) == 0) {
		result = merges ? inherit(inherited, value, err) : 0;
		if (!merges)
			*object = jv_object_set(*object, jv_copy(key), jv_copy(value));
		jv_free(value);
	}
	jv_free(key);
	return result;
}

static int load_container(jv *out, struct loader *loader, int depth, struct error *err)
{
	bool is_list = loader->event.type == YAML_SEQUENCE_START_EVENT;
	jv container = is_list ? jv_array() : jv_object(), inherited = jv_object();
	int result = grow(loader, 1, 0, depth + 1, err);

	/* Each takes far more memory than its text, and libjq aborts without it. */
	if (result == 0 && ++loader->containers % CONTAINERS_A_CHECK == 0 &&
	    !memory_is_available((size_t)CONTAINERS_A_CHECK * 1024)) {
		error_format(
			err,
			"its lists and mappings are past the limit of the memory that is left");
		result = error_hint(err, "keep rows in a JSON Lines file");
	}
	while (result == 0 && (result = advance(loader, err)) == 0 &&
	       loader->event.type != (is_list ? YAML_SEQUENCE_END_EVENT : YAML_MAPPING_END_EVENT))
		result = is_list ? load_element(&container, loader, depth + 1, err)
				 : load_pair(&container, &inherited, loader, depth + 1, err);
	if (json_length(inherited))
		container = jv_object_merge(jv_copy(inherited), container);
	jv_free(inherited);
	return json_return(out, container, result);
}

static const char *anchor_of(const yaml_event_t *event)
{
	if (event->type == YAML_SCALAR_EVENT)
		return (const char *)event->data.scalar.anchor;
	return (const char *)(event->type == YAML_SEQUENCE_START_EVENT
				      ? event->data.sequence_start.anchor
				      : event->data.mapping_start.anchor);
}

static int load_node(jv *out, struct loader *loader, int depth, struct error *err)
{
	if (loader->event.type == YAML_ALIAS_EVENT)
		return load_alias(out, loader, depth, err);

	jv anchor = json_from_text(anchor_of(&loader->event));
	double nodes = loader->nodes, bytes = loader->bytes;
	int deepest = loader->deepest;

	loader->deepest = depth;

	int result = loader->event.type == YAML_SCALAR_EVENT
			     ? load_scalar(out, loader, err)
			     : load_container(out, loader, depth, err);

	if (result == 0 && json_given(anchor))
		json_set(&loader->anchors, json_text(anchor),
			 JV_ARRAY(jv_copy(*out), jv_number(loader->nodes - nodes),
				  jv_number(loader->bytes - bytes),
				  jv_number(loader->deepest - depth)));
	loader->deepest = MAX(loader->deepest, deepest);
	jv_free(anchor);
	return result;
}

/* Leaves the file's one document in *value. Empty ones, as after a closing `---`, do not count. */
static int load_stream(jv *value, struct loader *loader, struct error *err)
{
	jv next;

	while (loader->event.type != YAML_STREAM_END_EVENT) {
		if (advance(loader, err) < 0)
			return -1;
		if (loader->event.type != YAML_DOCUMENT_START_EVENT)
			continue;

		size_t line = loader->line;

		if (advance(loader, err) < 0 || load_node(&next, loader, 0, err) < 0)
			return -1;
		if (json_given(*value) && json_given(next)) {
			jv_free(next);
			loader->line = line;
			error_format(err, "a second YAML document starts here");
			return error_hint(err,
					  "remove the '---', or move what follows to its own file");
		}
		if (json_given(next))
			*value = next;
	}
	return 0;
}

static int parse(struct document *out, struct span text, const char *name, bool is_python,
		 struct error *err)
{
	struct loader loader = {
		.text = text, .is_python = is_python, .lines = jv_object(), .anchors = jv_object()
	};
	jv value = jv_null();

	if (!yaml_parser_initialize(&loader.parser))
		out_of_memory();
	yaml_parser_set_input_string(&loader.parser, (const uint8_t *)text.data, text.len);

	int result = load_stream(&value, &loader, err);

	if (result < 0) {
		error_format_prefix(err, "%s: line %zu", name, loader.line);
		jv_free(value);
		jv_free(loader.lines);
	} else {
		*out = (struct document){ value, loader.lines, xstrdup(name) };
	}
	yaml_event_delete(&loader.event);
	yaml_parser_delete(&loader.parser);
	buf_release(&loader.path);
	jv_free(loader.anchors);
	return result;
}

int yaml_parse(struct document *out, struct span text, const char *name, struct error *err)
{
	return parse(out, text, name, false, err);
}

int yaml_parse_python(struct document *out, struct span text, const char *name, struct error *err)
{
	return parse(out, text, name, true, err);
}

int yaml_load(struct document *out, const char *path, const char *name, struct error *err)
{
	struct buf text = BUF_INIT;
	int result = file_read(&text, path, MAX_YAML_BYTES, err);

	if (result == 0)
		result = yaml_parse(out, span_of_buf(&text), name, err);
	buf_release(&text);
	return result;
}

int document_line(const struct document *document, const char *path)
{
	char *key = xstrdup(path), *dot;
	int64_t line;

	while ((line = json_get_count(document->lines, key)) < 0 && (dot = strrchr(key, '.')))
		*dot = '\0';
	free(key);
	return line < 0 ? 0 : (int)line;
}

int document_blame(const struct document *document, const char *path, struct error *err)
{
	int line = document_line(document, path);

	if (!line)
		return error_prefix(err, "%s", document->name);
	return error_prefix(err, "%s: line %d", document->name, line);
}

void document_release(struct document *document)
{
	if (!document->name)
		return;
	jv_free(document->value);
	jv_free(document->lines);
	free(document->name);
	document->name = NULL;
}
