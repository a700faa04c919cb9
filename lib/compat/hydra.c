#include "compat/hydra.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/yaml.h"

/* These end a cycle, and interpolations that multiply one another. */
#define MAX_DEPTH 64
#define MAX_WORK (1 << 20)

struct resolver {
	borrowed_jv root;
	jv *variable; /* unless NULL, variables are named instead of read */
	int depth;
	size_t work;
	bool blamed;
};

void hydra_merge(jv *root, const char *path, owned_jv value)
{
	jv steps = jv_string_split(jv_string(path), jv_string("."));

	for (int i = *path ? json_length(steps) : 0; i-- > 0;)
		value = JV_OBJECT(jv_copy(json_at(steps, i)), value);
	if (json_is_object(*root) && json_is_object(value))
		*root = jv_object_merge_recursive(*root, value);
	else
		json_replace(root, value);
	jv_free(steps);
}

bool hydra_names_secret(const char *name)
{
	static const char *const words[] = { "key",	    "apikey", "token",	       "secret",
					     "password",    "auth",   "authorization", "cookie",
					     "credentials", NULL };
	char *lower = xstrdup(name), *rest = lower, *word;
	bool secret = false;

	for (char *c = lower; *c; c++)
		*c = (char)tolower((uint8_t)*c);
	while ((word = strsep(&rest, "_-")))
		secret = secret || text_among(word, words);
	free(lower);
	return secret;
}

/* The offset of the first `stop` outside braces and quotes; text.len if there is none. */
static size_t find_outside(struct span text, char stop)
{
	char quote = 0;
	int open = 0;

	for (size_t i = 0; i < text.len; i++) {
		char c = text.data[i];

		if (quote && c == quote)
			quote = '\0';
		else if (quote)
			continue;
		else if (c == stop && !open)
			return i;
		else if (c == '"' || c == '\'')
			quote = c;
		else
			open += (c == '{') - (c == '}');
	}
	return text.len;
}

static int expand(jv *out, struct resolver *self, struct span text, struct error *err);
static int look_up(jv *out, struct resolver *self, const char *path, struct error *err);

static int decode(jv *out, struct span text, struct error *err)
{
	struct document document;

	if (yaml_parse_python(&document, text, "the value", err) < 0)
		return -1;
	*out = jv_copy(document.value);
	document_release(&document);
	return 0;
}

static int read_argument(jv *out, struct resolver *self, struct span text, struct error *err)
{
	if (text.len >= 2 && (*text.data == '"' || *text.data == '\'') &&
	    text.data[text.len - 1] == *text.data)
		return expand(out, self, (struct span){ text.data + 1, text.len - 2 }, err);
	if (span_equal(text, span_of("True")) || span_equal(text, span_of("False")))
		return decode(out, text, err);
	*out = json_from_word(text);
	return jv_is_valid(*out) ? 0 : expand(out, self, text, err);
}

static int read_variable(jv *out, struct resolver *self, jv arguments, struct error *err)
{
	const char *name = json_span(json_at(arguments, 0)).data, *value = env_value(name);
	jv fallback = json_at(arguments, 1);

	if (self->variable)
		json_replace(self->variable, jv_string(name));
	if (!self->variable && hydra_names_secret(name)) {
		error_format(err, "%s would be stored with the run, and looks like a secret", name);
		return error_hint(err, "use it only in 'api_key' or in a header");
	}
	if (!value && jv_is_valid(fallback)) {
		*out = json_given(fallback) ? json_scalar_text(fallback) : jv_null();
		return 0;
	}
	if (!value && !self->variable) {
		error_format(err, "%s is not set", name);
		return error_hint(err, "export %s=...", name);
	}
	*out = self->variable ? jv_string_fmt("${%s}", name) : jv_string(value);
	return 0;
}

static int apply(jv *out, struct resolver *self, struct span name, jv arguments, struct error *err)
{
	int count = json_length(arguments);
	jv first = json_at(arguments, 0);

	if (span_equal(name, span_of("oc.env")) && count <= 2)
		return read_variable(out, self, arguments, err);
	if (span_equal(name, span_of("oc.decode")) && count == 1) {
		if (json_is_text(first))
			return decode(out, json_span(first), err);
		*out = jv_copy(first);
		return 0;
	}
	if (span_equal(name, span_of("gptnt.eq")) && count == 2) {
		*out = jv_bool(json_equal(first, json_at(arguments, 1)));
		return 0;
	}
	error_format(err, "assay has no resolver '%.*s' that takes %d argument%s", (int)name.len,
		     name.data, count, count == 1 ? "" : "s");
	return error_hint(err, "write the value itself, or use oc.env, oc.decode or gptnt.eq");
}

static int call(jv *out, struct resolver *self, struct span name, struct span rest,
		struct error *err)
{
	jv arguments = jv_array(), argument;
	int result = 0;

	for (bool more = true; more && result == 0;) {
		struct span text = { rest.data, find_outside(rest, ',') };

		more = text.len < rest.len;
		rest = span_after(rest, text.len + more);
		if ((result = read_argument(&argument, self, span_trim(text), err)) == 0)
			json_append(&arguments, argument);
	}
	if (result == 0)
		result = apply(out, self, name, arguments, err);
	jv_free(arguments);
	return result;
}

/* `inside` is what stands between ${ and }. */
static int interpolate(jv *out, struct resolver *self, struct span inside, struct error *err)
{
	size_t colon = find_outside(inside, ':');
	jv path;

	if (colon < inside.len)
		return call(out, self, span_trim((struct span){ inside.data, colon }),
			    span_after(inside, colon + 1), err);
	if (expand(&path, self, span_trim(inside), err) < 0)
		return -1;

	int result = look_up(out, self, json_span(path).data, err);

	if (result == 0 && !jv_is_valid(*out)) {
		error_format(err, "${%s} names no key", json_span(path).data);
		result = error_hint(err, "give the whole path, as in ${player.capabilities.NAME}");
	}
	jv_free(path);
	return result;
}

static int add_scalar(struct buf *filled, owned_jv value, struct error *err)
{
	jv text = json_scalar_text(value);
	int result = jv_is_valid(text)
			     ? 0
			     : error_set(err, "%s cannot be part of a text", json_kind_name(value));

	buf_add_span(filled, json_span(text));
	jv_free(text);
	jv_free(value);
	return result;
}

/* Text that is exactly one interpolation takes its value, of whatever kind. */
static int fill(jv *out, struct buf *filled, struct resolver *self, struct span text,
		struct error *err)
{
	const char *start = text.data, *open;

	while ((open = span_find(text, span_of("${")))) {
		size_t before = (size_t)(open - text.data);
		bool escaped = before && open[-1] == '\\';
		jv value = jv_invalid();

		buf_add(filled, text.data, before - escaped);
		text = span_after(text, before + 2);
		if (escaped) {
			buf_add_text(filled, "${");
			continue;
		}

		struct span inside = { text.data, find_outside(text, '}') };

		if (inside.len == text.len)
			return error_set(err, "a ${ is never closed");
		text = span_after(text, inside.len + 1);
		if (open == start && !text.len)
			return interpolate(out, self, inside, err);
		if (interpolate(&value, self, inside, err) < 0 ||
		    add_scalar(filled, value, err) < 0)
			return -1;
	}
	buf_add_span(filled, text);
	*out = json_from_span(span_of_buf(filled));
	return 0;
}

static int expand(jv *out, struct resolver *self, struct span text, struct error *err)
{
	struct buf filled = BUF_INIT;

	self->work += text.len + 1;
	if (self->depth == MAX_DEPTH || self->work > MAX_WORK)
		return error_set(err, "its interpolations go round in a circle, or never end");
	self->depth++;

	int result = fill(out, &filled, self, text, err);

	self->depth--;
	buf_release(&filled);
	return result;
}

static int resolve_text(jv *out, struct resolver *self, jv text, const char *path,
			struct error *err)
{
	if (strcmp(json_text(text), "???") == 0) {
		error_format(err, "it is required, and still '?\?\?'");
		error_format_hint(err, "give it a value in the player's file");
	} else if (expand(out, self, json_span(text), err) == 0) {
		return 0;
	}
	if (!self->blamed)
		error_format_prefix(err, "'%s'", path);
	self->blamed = true;
	return -1;
}

static int resolve(jv *out, struct resolver *self, jv node, const char *path, struct error *err)
{
	static const char *const hydras[] = { "_target_", "_convert_", "_partial_", "_recursive_",
					      NULL };
	jv key, member, value;
	int result = 0;

	if (json_is_text(node))
		return resolve_text(out, self, node, path, err);
	self->work++;

	jv built = json_is_object(node) ? jv_object()
		   : json_is_list(node) ? jv_array()
					: jv_copy(node);

	json_each(node, i, member) {
		if (result == 0 && (result = resolve(&value, self, member, path, err)) == 0)
			json_append(&built, value);
	}
	json_each_member(node, key, member) {
		char *below = xformat("%s.%s", path, json_text(key));

		if (result == 0 && !text_among(json_text(key), hydras) &&
		    (result = resolve(&value, self, member, below, err)) == 0)
			built = jv_object_set(built, jv_copy(key), value);
		free(below);
	}
	return json_return(out, built, result);
}

static int look_up(jv *out, struct resolver *self, const char *path, struct error *err)
{
	char *steps = xstrdup(path), *rest = steps, *step;
	jv node = self->root, held = jv_invalid();
	int64_t index;
	int result = 0;

	while (result == 0 && (step = strsep(&rest, "."))) {
		if (json_is_text(node) && !jv_is_valid(held)) {
			char *above = xformat("%.*s", (int)(step - steps - 1), path);

			result = resolve_text(&held, self, node, above, err);
			node = held;
			free(above);
		}
		node = json_is_list(node) && text_to_count(&index, span_of(step)) &&
				       index < json_length(node)
			       ? json_at(node, (int)index)
			       : json_get(node, step);
	}
	/* What was reached through an interpolation has been resolved already. */
	if (result == 0 && jv_is_valid(held))
		*out = jv_copy(node);
	else if (result == 0)
		result = resolve(out, self, node, path, err);
	jv_free(held);
	free(steps);
	return result;
}

int hydra_get(jv *out, jv root, const char *path, struct error *err)
{
	return look_up(out, &(struct resolver){ .root = root }, path, err);
}

int hydra_get_secret(jv *out, jv *variable, jv root, const char *path, struct error *err)
{
	*variable = jv_invalid();
	if (look_up(out, &(struct resolver){ .root = root, .variable = variable }, path, err) == 0)
		return 0;
	json_replace(variable, jv_invalid());
	return -1;
}
