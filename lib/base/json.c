#include "base/json.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A number that is stored as text starts with a surrogate, which no valid text can hold. */
#define LITERAL_MARK 0xD800
#define LITERAL_MARK_BYTES "\xED\xA0\x80"
#define LONGEST_KEPT_KEY 24
#define EXACT_INTEGERS 9007199254740992.0

/*
 * Records repeat the same few keys, and making a string costs an allocation, a check of its UTF-8
 * and a hash. So the keys last used are kept, each in the slot that its bytes choose.
 */
jv json_key(struct span text)
{
	static struct {
		jv string;
		size_t len;
		char bytes[LONGEST_KEPT_KEY];
	} kept[1021];
	size_t hash = 0;

	if (!text.len || text.len > sizeof(kept->bytes))
		return json_from_span(text);
	for (size_t i = 0; i < text.len; i++)
		hash = hash * 33 + (uint8_t)text.data[i];

	size_t slot = hash % ARRAY_SIZE(kept);

	if (kept[slot].len != text.len || memcmp(kept[slot].bytes, text.data, text.len) != 0) {
		json_replace(&kept[slot].string, json_from_span(text));
		memcpy(kept[slot].bytes, text.data, text.len);
		kept[slot].len = text.len;
	}
	return jv_copy(kept[slot].string);
}

/* Most keys in the code are literals, so their address is a quicker first guess at a slot. */
static jv key_of(const char *text)
{
	static struct {
		jv string;
		const char *bytes;
	} kept[1021];
	size_t slot = (uintptr_t)text % ARRAY_SIZE(kept);

	if (!kept[slot].bytes || strcmp(kept[slot].bytes, text) != 0) {
		jv key = json_key(span_of(text));

		if (strlen(text) > LONGEST_KEPT_KEY)
			return key;
		json_replace(&kept[slot].string, key);
		kept[slot].bytes = jv_string_value(key);
	}
	return jv_copy(kept[slot].string);
}

const char *json_literal(jv value)
{
	if (jv_get_kind(value) != JV_KIND_STRING)
		return NULL;

	const char *text = jv_string_value(value);

	return *text == *LITERAL_MARK_BYTES && text_starts(text, LITERAL_MARK_BYTES)
		       ? text + strlen(LITERAL_MARK_BYTES)
		       : NULL;
}

jv_kind json_kind(jv value)
{
	jv_kind kind = jv_get_kind(value);

	return kind == JV_KIND_STRING && json_literal(value) ? JV_KIND_NUMBER : kind;
}

const char *json_kind_name(jv value)
{
	static const char *const names[] = {
		[JV_KIND_INVALID] = "missing", [JV_KIND_NULL] = "null",
		[JV_KIND_FALSE] = "a boolean", [JV_KIND_TRUE] = "a boolean",
		[JV_KIND_NUMBER] = "a float",  [JV_KIND_STRING] = "text",
		[JV_KIND_ARRAY] = "a list",    [JV_KIND_OBJECT] = "a mapping",
	};

	return json_is_integer(value) ? "an integer" : names[json_kind(value)];
}

bool json_given(jv value)
{
	jv_kind kind = jv_get_kind(value);

	return kind != JV_KIND_INVALID && kind != JV_KIND_NULL;
}

bool json_is_true(jv value)
{
	return jv_get_kind(value) == JV_KIND_TRUE;
}

bool json_is_false(jv value)
{
	return jv_get_kind(value) == JV_KIND_FALSE;
}

bool json_is_text(jv value)
{
	return json_kind(value) == JV_KIND_STRING;
}

bool json_is_list(jv value)
{
	return jv_get_kind(value) == JV_KIND_ARRAY;
}

bool json_is_object(jv value)
{
	return jv_get_kind(value) == JV_KIND_OBJECT;
}

bool json_is_integer(jv value)
{
	const char *literal = json_literal(value);
	double number = json_number(value);

	if (literal)
		return !strpbrk(literal, ".eE");
	return fabs(number) <= EXACT_INTEGERS && number == floor(number);
}

int json_length(jv value)
{
	if (json_is_list(value))
		return jv_array_length(jv_copy(value));
	return json_is_object(value) ? jv_object_length(jv_copy(value)) : 0;
}

static bool members_found_in(jv a, jv b, bool absent_only)
{
	jv key, value;

	json_each_member(a, key, value) {
		jv other = json_get_by(b, key);

		if (!(absent_only && jv_is_valid(other)) && !json_equal(value, other))
			return false;
	}
	return true;
}

bool json_equal(jv a, jv b)
{
	jv element;

	if (jv_identical(jv_copy(a), jv_copy(b)))
		return true;
	if (!json_given(a) || !json_given(b))
		return json_given(a) == json_given(b);
	if (json_kind(a) != json_kind(b))
		return false;
	if (json_is_object(a))
		return members_found_in(a, b, false) && members_found_in(b, a, true);
	if (json_is_list(a)) {
		json_each(a, i, element) {
			if (!json_equal(element, json_at(b, i)))
				return false;
		}
		return json_length(a) == json_length(b);
	}
	if (json_kind(a) == JV_KIND_NUMBER && !(json_is_integer(a) && json_is_integer(b)))
		return json_number(a) == json_number(b);
	return jv_equal(jv_copy(a), jv_copy(b));
}

/* Gives up our reference to a value that its container still holds. */
static borrowed_jv borrow(owned_jv value)
{
	bool valid = jv_is_valid(value);

	jv_free(value);
	return valid ? value : jv_invalid();
}

borrowed_jv json_get(jv object, const char *key)
{
	if (!json_is_object(object))
		return jv_invalid();
	return borrow(jv_object_get(jv_copy(object), key_of(key)));
}

borrowed_jv json_get_by(jv object, jv key)
{
	if (!json_is_object(object) || !json_is_text(key))
		return jv_invalid();
	return borrow(jv_object_get(jv_copy(object), jv_copy(key)));
}

borrowed_jv json_at(jv list, int index)
{
	return json_is_list(list) ? borrow(jv_array_get(jv_copy(list), index)) : jv_invalid();
}

const char *json_text(jv value)
{
	return json_is_text(value) ? jv_string_value(value) : NULL;
}

struct span json_span(jv value)
{
	if (!json_is_text(value))
		return span_of("");
	return (struct span){ jv_string_value(value),
			      (size_t)jv_string_length_bytes(jv_copy(value)) };
}

const char *json_get_text(jv object, const char *key, const char *fallback)
{
	const char *text = json_text(json_get(object, key));

	return text ? text : fallback;
}

bool json_has(jv object, const char *key)
{
	return json_given(json_get(object, key));
}

bool json_has_text(jv object, const char *key, const char *text)
{
	return strcmp(json_get_text(object, key, ""), text) == 0;
}

int64_t json_get_count(jv object, const char *key)
{
	double number = json_number(json_get(object, key));

	return number >= 0 && number <= EXACT_INTEGERS && number == floor(number) ? (int64_t)number
										  : -1;
}

double json_number(jv value)
{
	const char *literal = json_literal(value);

	if (literal)
		return strtod(literal, NULL);
	return jv_get_kind(value) == JV_KIND_NUMBER ? jv_number_value(value) : NAN;
}

jv json_from_span(struct span text)
{
	return jv_string_sized(text.data, (int)text.len);
}

jv json_from_text(const char *text)
{
	return text ? jv_string(text) : jv_null();
}

jv json_from_count(int64_t count)
{
	return jv_number((double)count);
}

jv json_from_number(double number)
{
	return isfinite(number) ? jv_number(number) : jv_null();
}

static size_t skip_digits(struct span *text)
{
	size_t count = 0;

	while (count < text->len && isdigit((uint8_t)text->data[count]))
		count++;
	*text = span_after(*text, count);
	return count;
}

static bool skip_one_of(struct span *text, const char *set)
{
	if (!text->len || !text->data[0] || !strchr(set, text->data[0]))
		return false;
	*text = span_after(*text, 1);
	return true;
}

jv json_from_literal(struct span literal)
{
	struct span rest = literal;
	bool negative = skip_one_of(&rest, "-");
	struct span whole = rest;
	int64_t value;

	whole.len = skip_digits(&rest);
	if (!whole.len || (whole.len > 1 && whole.data[0] == '0'))
		return jv_invalid();
	if (!rest.len && text_to_count(&value, whole) && value <= (int64_t)EXACT_INTEGERS &&
	    (value || !negative))
		return json_from_count(negative ? -value : value);
	if (skip_one_of(&rest, ".") && !skip_digits(&rest))
		return jv_invalid();
	if (skip_one_of(&rest, "eE")) {
		skip_one_of(&rest, "+-");
		if (!skip_digits(&rest))
			return jv_invalid();
	}
	if (rest.len)
		return jv_invalid();
	return jv_string_append_buf(jv_string_append_codepoint(jv_string(""), LITERAL_MARK),
				    literal.data, (int)literal.len);
}

jv json_from_word(struct span word)
{
	if (span_equal(word, span_of("null")))
		return jv_null();
	if (span_equal(word, span_of("true")) || span_equal(word, span_of("false")))
		return jv_bool(word.data[0] == 't');
	return json_from_literal(word);
}

jv json_or_null(jv value)
{
	return jv_is_valid(value) ? jv_copy(value) : jv_null();
}

jv json_as_list(jv value)
{
	if (json_is_list(value))
		return jv_copy(value);
	return json_given(value) ? JV_ARRAY(jv_copy(value)) : jv_array();
}

jv json_as_object(jv value)
{
	return json_is_object(value) ? jv_copy(value) : jv_object();
}

jv json_take_buf(struct buf *text)
{
	jv string = json_from_span(span_of_buf(text));

	buf_release(text);
	return string;
}

jv json_sorted_keys(jv object)
{
	return json_is_object(object) ? jv_keys(jv_copy(object)) : jv_array();
}

jv json_pick(jv object, const char *const *keys)
{
	jv picked = jv_object();

	for (; *keys; keys++) {
		jv value = json_get(object, *keys);

		if (jv_is_valid(value))
			json_set(&picked, *keys, jv_copy(value));
	}
	return picked;
}

jv json_from_members(const struct json_member *members)
{
	jv object = jv_object();

	for (; members->key; members++)
		json_set(&object, members->key, members->value);
	return object;
}

jv json_from_texts(const char *const *texts)
{
	jv list = jv_array();

	while (*texts)
		json_append(&list, jv_string(*texts++));
	return list;
}

void json_set(jv *object, const char *key, owned_jv value)
{
	if (jv_is_valid(value))
		*object = jv_object_set(*object, key_of(key), value);
	else
		*object = jv_object_delete(*object, key_of(key));
}

jv json_with(jv object, const char *key, owned_jv value)
{
	object = jv_copy(object);
	json_set(&object, key, value);
	return object;
}

void json_append(jv *list, owned_jv value)
{
	*list = jv_array_append(*list, value);
}

void json_replace(jv *slot, owned_jv value)
{
	jv_free(*slot);
	*slot = value;
}

int json_return(jv *out, owned_jv value, int result)
{
	if (result < 0)
		jv_free(value);
	else
		*out = value;
	return result;
}

bool json_next_element(borrowed_jv *element, jv list, int index)
{
	*element = json_at(list, index);
	return jv_is_valid(*element);
}

bool json_next_member(borrowed_jv *key, borrowed_jv *value, jv object, int *cursor)
{
	if (!json_is_object(object))
		return false;
	*cursor = *cursor < 0 ? jv_object_iter(object) : jv_object_iter_next(object, *cursor);
	if (!jv_object_iter_valid(object, *cursor))
		return false;
	*key = borrow(jv_object_iter_key(object, *cursor));
	*value = borrow(jv_object_iter_value(object, *cursor));
	return true;
}

bool json_contains(jv list, jv value)
{
	jv element;

	json_each(list, i, element) {
		if (json_equal(element, value))
			return true;
	}
	return false;
}
