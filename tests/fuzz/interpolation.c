/* A player file in YAML, with the interpolations of Hydra. */
#include "base/yaml.h"
#include "compat/hydra.h"
#include "fuzz.h"

#define SECRET "\x01\x7f-made-up-secret"

/* Consumes value. No variable that holds a key may reach what is stored with a run. */
static void check_value(jv value)
{
	struct buf text = BUF_INIT;

	if (jv_is_valid(value))
		json_print(&text, value, JSON_COMPACT);
	REQUIRE(!strstr(buf_text(&text), "\\u0001\\u007f-made-up-secret"));
	buf_release(&text);
	jv_free(value);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct span input = input_of(data, size);
	struct document document;
	struct error err;
	jv root = jv_object(), value, variable = jv_invalid();

	setenv("API_KEY", SECRET, 1);
	setenv("PLAIN", "[1, {a: '${b}'}]", 1);
	if (!span_find(input, span_of("made-up")) && yaml_parse(&document, input, "f", &err) == 0) {
		hydra_merge(&root, "", jv_copy(document.value));
		hydra_merge(&root, "player.b", jv_copy(document.value));
		if (hydra_get(&value, root, "a", &err) == 0)
			check_value(value);
		if (hydra_get_secret(&value, &variable, root, "a", &err) == 0)
			check_value(value);
		document_release(&document);
	}
	jv_free(variable);
	jv_free(root);
	return 0;
}
