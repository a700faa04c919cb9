#include "base/yaml_print.h"

#include <stdlib.h>
#include <string.h>
#include <yaml.h>

#include "base/writer.h"

/* Whether some YAML reader would take the text, unquoted, for something else. */
static bool needs_quotes(const char *text)
{
	static const char *const words[] = { "",    "~",   "null", "true", "false", "on",
					     "off", "yes", "no",   "<<",   NULL };
	char *end;

	(void)strtod(text, &end);
	return !*end || span_among_any_case(span_of(text), words);
}

static int add_scalar(yaml_document_t *document, jv value)
{
	yaml_scalar_style_t style = YAML_PLAIN_SCALAR_STYLE;
	jv printed = json_is_text(value) ? jv_copy(value) : json_printed(value, JSON_COMPACT);
	struct span text = json_span(printed);

	if (memchr(text.data, '\n', text.len))
		style = YAML_LITERAL_SCALAR_STYLE;
	else if (json_is_text(value) && needs_quotes(text.data))
		style = YAML_SINGLE_QUOTED_SCALAR_STYLE;

	int node = yaml_document_add_scalar(document, NULL, (const yaml_char_t *)text.data,
					    (int)text.len, style);

	jv_free(printed);
	return node;
}

static int add_node(yaml_document_t *document, jv value)
{
	jv key, member;
	int node;

	if (json_is_list(value)) {
		node = yaml_document_add_sequence(document, NULL, YAML_BLOCK_SEQUENCE_STYLE);
		json_each(value, i, member)
			yaml_document_append_sequence_item(document, node,
							   add_node(document, member));
	} else if (json_is_object(value)) {
		node = yaml_document_add_mapping(document, NULL, YAML_BLOCK_MAPPING_STYLE);
		json_each_member(value, key, member) {
			int name = add_scalar(document, key);

			yaml_document_append_mapping_pair(document, node, name,
							  add_node(document, member));
		}
	} else {
		node = add_scalar(document, value);
	}
	return node;
}

static int take_bytes(void *out, unsigned char *bytes, size_t size)
{
	buf_add(out, bytes, size);
	return 1;
}

/* With valid UTF-8 and a buffer for output, libyaml fails only when memory runs out. */
void yaml_print(struct buf *out, jv value)
{
	yaml_document_t document;
	yaml_emitter_t emitter;

	if (!yaml_emitter_initialize(&emitter) ||
	    !yaml_document_initialize(&document, NULL, NULL, NULL, 1, 1))
		out_of_memory();
	yaml_emitter_set_output(&emitter, take_bytes, out);
	yaml_emitter_set_unicode(&emitter, 1);
	yaml_emitter_set_width(&emitter, -1);
	add_node(&document, value);
	if (!yaml_emitter_dump(&emitter, &document))
		out_of_memory();
	yaml_emitter_delete(&emitter);
}

int yaml_save(const char *path, jv value, struct error *err)
{
	struct buf text = BUF_INIT;

	yaml_print(&text, value);

	int result = writer_save(path, span_of_buf(&text), false, err);

	buf_release(&text);
	return result;
}
