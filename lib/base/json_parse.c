#include <ctype.h>
#include <string.h>
#include <utf8proc.h>

#include "base/json.h"
#include "base/json_words.h"

#define ENVELOPE_LEVELS 4
#define REPLACEMENT 0xFFFD
/* About the bytes that libjq takes for each of these, whatever they hold. */
#define OBJECT_BYTES 400
#define LIST_BYTES 288
#define STRING_BYTES 32
#define MEMBER_BYTES 32
/* Free memory is not checked for values that need less than this. */
#define SMALL_BYTES ((size_t)64 << 20)

/* Each step returns an absent value on failure, with `problem` set and `at` on the fault. */
struct parser {
	const char *at, *end;
	unsigned flags;
	int levels_left;
	bool too_deep;
	const char *problem;
	struct buf text;
};

static jv parse_value(struct parser *p);

static jv fail(struct parser *p, const char *problem)
{
	p->problem = p->at < p->end ? problem : "it ends in the middle of a value";
	return jv_invalid();
}

/* Skips white space and returns the next byte, or -1 at the end. */
static int peek(struct parser *p)
{
	while (p->at < p->end &&
	       (*p->at == ' ' || *p->at == '\n' || *p->at == '\r' || *p->at == '\t'))
		p->at++;
	return p->at < p->end ? (uint8_t)*p->at : -1;
}

static bool take(struct parser *p, char c)
{
	if (peek(p) != c)
		return false;
	p->at++;
	return true;
}

/* The code unit of the escape \uXXXX at the cursor, or -1. */
static int32_t code_unit(const struct parser *p)
{
	int32_t unit = 0;

	if (p->end - p->at < 6 || p->at[0] != '\\' || p->at[1] != 'u')
		return -1;
	for (int i = 2; i < 6; i++) {
		int c = (uint8_t)p->at[i];

		if (!isxdigit(c))
			return -1;
		unit = unit * 16 + (isdigit(c) ? c - '0' : tolower(c) - 'a' + 10);
	}
	return unit;
}

static bool parse_escape(struct parser *p)
{
	static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
	const char *letter = p->end - p->at > 1 && p->at[1] ? strchr(letters, p->at[1]) : NULL;
	uint8_t bytes[4];

	if (letter) {
		buf_add_char(&p->text, meanings[letter - letters]);
		p->at += 2;
		return true;
	}

	int32_t c = code_unit(p);

	if (c < 0)
		return false;
	p->at += 6;
	if (c >= 0xD800 && c <= 0xDFFF) {
		int32_t low = code_unit(p);

		if (c <= 0xDBFF && low >= 0xDC00 && low <= 0xDFFF) {
			c = 0x10000 + ((c - 0xD800) << 10) + (low - 0xDC00);
			p->at += 6;
		} else {
			c = REPLACEMENT;
		}
	}
	buf_add(&p->text, bytes, (size_t)utf8proc_encode_char(c, bytes));
	return true;
}

static jv parse_string(struct parser *p, bool is_key)
{
	buf_truncate(&p->text, 0);
	p->at++;
	for (;;) {
		const char *start = p->at, *at = start;

		while (p->end - at >= 8 && !json_word_has_special(at))
			at += 8;
		while (at < p->end && *at != '"' && *at != '\\' && (uint8_t)*at >= ' ')
			at++;
		p->at = at;

		struct span plain = { start, (size_t)(at - start) };
		bool closed = at < p->end && *at == '"';

		p->at += closed;
		if (closed && !p->text.len)
			return is_key ? json_key(plain) : json_from_span(plain);
		buf_add(&p->text, plain.data, plain.len);
		if (closed)
			return json_from_span(span_of_buf(&p->text));
		if (at < p->end && *at != '\\' && (p->flags & JSON_REPAIR))
			buf_add_char(&p->text, *p->at++);
		else if (at == p->end || *at != '\\')
			return fail(p, "a raw tab or control character in a string");
		else if (!parse_escape(p))
			return fail(p, "a backslash that starts no escape (write \\\\)");
	}
}

static jv meaning_of(struct span word, unsigned flags)
{
	jv value = json_from_word(word);

	if (jv_is_valid(value) || !(flags & JSON_NON_NUMBERS))
		return value;
	if (span_equal(word, span_of("Infinity")) || span_equal(word, span_of("-Infinity")))
		return json_from_span(word);
	return span_equal(word, span_of("NaN")) ? jv_null() : jv_invalid();
}

static jv parse_word(struct parser *p)
{
	struct span word = { p->at, 0 };

	for (const char *at = p->at; at < p->end; at++, word.len++) {
		if (!isalnum((uint8_t)*at) && *at != '-' && *at != '+' && *at != '.')
			break;
	}

	jv value = meaning_of(word, p->flags);

	if (!jv_is_valid(value))
		return fail(p, "expected a value");
	p->at += word.len;
	if ((p->flags & JSON_FOR_JQ) && json_literal(value))
		json_replace(&value, json_is_integer(value) && word.len > 2
					     ? json_from_span(word)
					     : jv_number(json_number(value)));
	return value;
}

static bool parse_member(jv *container, bool is_object, struct parser *p)
{
	jv key = jv_null(), value = jv_invalid();

	if (is_object) {
		key = peek(p) == '"' ? parse_string(p, true)
				     : fail(p, "expected a key in double quotes");
		if (jv_is_valid(key) && !take(p, ':'))
			json_replace(&key, fail(p, "expected ':'"));
	}
	if (jv_is_valid(key))
		value = parse_value(p);
	if (!jv_is_valid(value)) {
		jv_free(key);
		return false;
	}
	*container = is_object ? jv_object_set(*container, key, value)
			       : jv_array_append(*container, value);
	return true;
}

static jv parse_container(struct parser *p)
{
	char close = *p->at == '{' ? '}' : ']';
	bool is_valid = true;

	if (!p->levels_left) {
		p->too_deep = true;
		return jv_invalid();
	}

	jv container = close == '}' ? jv_object() : jv_array();

	p->at++;
	p->levels_left--;
	if (peek(p) != close) {
		do
			is_valid = parse_member(&container, close == '}', p);
		while (is_valid && take(p, ','));
	}
	p->levels_left++;
	if (is_valid && take(p, close))
		return container;
	jv_free(container);
	if (!is_valid)
		return jv_invalid();
	return fail(p, close == '}' ? "expected ',' or '}'" : "expected ',' or ']'");
}

static jv parse_value(struct parser *p)
{
	int c = peek(p);

	if (c == '{' || c == '[')
		return parse_container(p);
	return c == '"' ? parse_string(p, false) : parse_word(p);
}

/* What a text would become, counted without building any of it. */
struct size_estimate {
	size_t containers, bytes;
};

static struct size_estimate estimate_size(struct span text)
{
	struct size_estimate estimate = { 0, 0 };

	for (size_t at = 0; at < text.len; at++) {
		char c = text.data[at];

		estimate.containers += c == '{' || c == '[';
		estimate.bytes += c == '{' ? OBJECT_BYTES : c == '[' ? LIST_BYTES : 0;
		estimate.bytes += c == '"' ? STRING_BYTES : c == ',' ? MEMBER_BYTES : 0;
		for (at += c == '"'; c == '"' && at < text.len && text.data[at] != '"'; at++) {
			while (text.len - at > 8 && !json_word_has_special(text.data + at))
				at += 8;
			if (text.data[at] == '"')
				break;
			at += text.data[at] == '\\';
		}
	}
	return estimate;
}

/* A list or a mapping takes a hundred times the memory of its text, and libjq aborts without it. */
static int check_size(struct span text, unsigned flags, struct error *err)
{
	if (text.len <= 2 * (size_t)MAX_CONTAINERS)
		return 0;

	struct size_estimate estimate = estimate_size(text);
	bool is_past = estimate.containers > MAX_CONTAINERS;
	bool is_allowed = !is_past || (flags & (JSON_STORED | JSON_ENVELOPE));

	if (is_allowed && (estimate.bytes < SMALL_BYTES || memory_is_available(estimate.bytes)))
		return 0;
	if (is_past)
		error_format(err, "it has %zu lists and mappings, past the limit of %d%s",
			     estimate.containers, MAX_CONTAINERS,
			     is_allowed ? " and the memory that is left" : "");
	else
		error_format(err,
			     "its values need %zu MiB, past the limit of the memory that is left",
			     estimate.bytes >> 20);
	return error_hint(err, is_allowed ? "allow assay more memory, or make the record smaller"
					  : "split it, or keep what is bulky as text");
}

int json_parse(jv *out, struct span text, unsigned flags, struct error *err)
{
	struct parser p = {
		.at = text.data,
		.end = text.data + text.len,
		.flags = flags,
		.levels_left = MAX_NESTING + (flags & JSON_ENVELOPE ? ENVELOPE_LEVELS : 0),
	};

	if (!(flags & JSON_REPAIR) && text_valid_utf8(text) < text.len) {
		error_format(err, "the text is not UTF-8");
		return error_hint(err, "save the file as UTF-8");
	}
	if (check_size(text, flags, err) < 0)
		return -1;

	jv value = parse_value(&p);

	buf_release(&p.text);
	if (jv_is_valid(value) && peek(&p) >= 0)
		json_replace(&value, fail(&p, "more text after the value"));
	if (p.too_deep)
		return error_set(err, "nested more than %d levels deep, which is the limit",
				 MAX_NESTING);
	if (!jv_is_valid(value))
		return error_set(err, "invalid JSON at column %td: %s", p.at - text.data + 1,
				 p.problem);
	*out = value;
	return 0;
}
