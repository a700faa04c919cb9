#include "base/pattern_perl.h"

#include <ctype.h>
#include <string.h>

#include "base/json.h"

#define LONGEST_NAME 128
/* Ends a # comment if there is one, and matches nothing either way. */
#define END_COMMENT "(?#\n(?#)"

struct translation {
	struct buf *out;
	struct span rest;
	jv numbers; /* of the named groups */
	int groups; /* in the whole source */
	int opened; /* so far */
	int shift;  /* added to each group's number in the copy that calls go to */
	bool in_class, extended, calls;
};

static void copy(struct translation *self, size_t len)
{
	len = len < self->rest.len ? len : self->rest.len;
	buf_add(self->out, self->rest.data, len);
	self->rest = span_after(self->rest, len);
}

/* How much of the text there is up to and with `end`; all of it if that never comes. */
static size_t length_through(struct span text, const char *end)
{
	const char *found = span_find(text, span_of(end));

	return found ? (size_t)(found - text.data) + strlen(end) : text.len;
}

/* Takes `open`, a name or a number with or without a sign, and `close`. */
static bool take_name(struct span *name, struct span *text, const char *open, const char *close)
{
	struct span rest = *text;

	if (!span_skip(&rest, open))
		return false;

	size_t sign = span_starts(rest, "-") || span_starts(rest, "+"), len = sign;

	while (len < rest.len && len < LONGEST_NAME &&
	       (isdigit((uint8_t)rest.data[len]) ||
		(*close && (isalpha((uint8_t)rest.data[len]) || rest.data[len] == '_' ||
			    (uint8_t)rest.data[len] >= 0x80))))
		len++;
	*name = (struct span){ rest.data, len };
	rest = span_after(rest, len);
	if (len == sign || !span_skip(&rest, close))
		return false;
	*text = rest;
	return true;
}

/* The group that a number stands for, which a sign makes relative; -1 for a name. */
static int numbered_group(const struct translation *self, struct span name)
{
	bool back = span_skip(&name, "-"), ahead = !back && span_skip(&name, "+");
	int64_t number;

	if (name.len > 5 || !text_to_count(&number, name))
		return -1;
	return (int)(back ? self->opened + 1 - number : ahead ? self->opened + number : number);
}

/* Adds a call (\g) or a back-reference (\k). One to no group is left for Oniguruma to refuse. */
static void refer(struct translation *self, char kind, struct span name)
{
	jv key = json_from_span(name);
	double named = json_number(json_get_by(self->numbers, key));
	int group = named > 0 ? (int)named : numbered_group(self, name);

	jv_free(key);
	self->calls = self->calls || kind == 'g';
	if (group < 1 || group > self->groups)
		buf_format(self->out, "\\%c<%.*s>", kind, (int)name.len, name.data);
	else
		buf_format(self->out, "\\%c<%d>", kind,
			   group + (kind == 'g' ? self->groups : self->shift));
}

static bool translate_reference(struct translation *self)
{
	static const struct {
		const char *open, *close;
		char kind;
	} forms[] = { { "(?&", ")", 'g' },  { "(?P>", ")", 'g' }, { "(?P=", ")", 'k' },
		      { "\\g{", "}", 'k' }, { "\\k{", "}", 'k' }, { "\\g", "", 'k' } };
	struct span name, rest = self->rest;

	for (size_t i = 0; i < ARRAY_SIZE(forms); i++) {
		if (take_name(&name, &self->rest, forms[i].open, forms[i].close)) {
			refer(self, forms[i].kind, name);
			return true;
		}
	}

	bool call = take_name(&name, &rest, "(?", ")");

	/* Back-references that Oniguruma knows change only in the copy. */
	if (call ? numbered_group(self, name) < 0
		 : !self->shift || span_starts(rest, "\\0") ||
			    !(take_name(&name, &rest, "\\k<", ">") ||
			      take_name(&name, &rest, "\\", "")))
		return false;
	refer(self, call ? 'g' : 'k', name);
	self->rest = rest;
	return true;
}

static void translate_escape(struct translation *self)
{
	struct span rest = self->rest, code;
	int letter = rest.len > 1 ? rest.data[1] : 0, next = rest.len > 2 ? rest.data[2] : 0;

	if (span_skip(&rest, "\\h")) {
		buf_add_text(self->out, "\\p{Blank}");
	} else if (span_skip(&rest, "\\H")) {
		buf_add_text(self->out, "\\P{Blank}");
	} else if (!self->in_class && span_skip(&rest, "\\V")) {
		buf_add_text(self->out, "[^\\n-\\r\\x{85}\\x{2028}\\x{2029}]");
	} else if (take_name(&code, &rest, "\\N{U+", "}")) {
		buf_format(self->out, "\\x{%.*s}", (int)code.len, code.data);
	} else if ((letter == 'p' || letter == 'P') && next && strchr("CLMNPSZ", next)) {
		buf_format(self->out, "\\%c{%c}", letter, next);
		rest = span_after(rest, 3);
	} else {
		copy(self, letter == 'Q' ? length_through(rest, "\\E") : 2);
		return;
	}
	self->rest = rest;
}

static void translate_group(struct translation *self)
{
	struct span name;

	if (take_name(&name, &self->rest, "(?P<", ">") ||
	    take_name(&name, &self->rest, "(?<", ">") ||
	    take_name(&name, &self->rest, "(?'", "'")) {
		self->opened++;
		if (self->shift) {
			buf_add_char(self->out, '(');
			return;
		}
		self->numbers =
			jv_object_set(self->numbers, json_from_span(name), jv_number(self->opened));
		buf_format(self->out, "(?<%.*s>", (int)name.len, name.data);
	} else if (span_skip(&self->rest, "(?(DEFINE)")) {
		buf_add_text(self->out, "(?:|(?!)");
	} else if (span_starts(self->rest, "(?#") || span_starts(self->rest, "(?(")) {
		copy(self, length_through(self->rest, ")"));
	} else if (span_starts(self->rest, "(?")) {
		for (copy(self, 2); self->rest.len && islower((uint8_t)*self->rest.data);
		     copy(self, 1))
			self->extended = self->extended || *self->rest.data == 'x';
	} else {
		self->opened += !span_starts(self->rest, "(*");
		copy(self, 1);
	}
}

static void translate_next(struct translation *self)
{
	char first = *self->rest.data;

	if (!self->in_class && translate_reference(self))
		return;
	if (first == '\\') {
		translate_escape(self);
	} else if (self->in_class) {
		self->in_class = first != ']';
		copy(self, span_starts(self->rest, "[:") ? length_through(self->rest, "]") : 1);
	} else if (first == '[') {
		self->in_class = true;
		copy(self, span_starts(self->rest, "[^") ? 2 : 1);
		copy(self, span_starts(self->rest, "]"));
	} else if (first == '(') {
		translate_group(self);
	} else if (first == '#' && self->extended) {
		copy(self, length_through(self->rest, "\n"));
	} else {
		copy(self, 1);
	}
}

static void translate(struct translation *self, struct span source)
{
	self->rest = source;
	self->opened = 0;
	self->in_class = self->extended = false;
	while (self->rest.len)
		translate_next(self);
}

int pattern_from_perl(struct buf *out, struct span source)
{
	struct translation self = { .out = out, .numbers = jv_object() };
	size_t start = out->len;

	/* The first pass only finds the groups, as a call may come before its group. */
	translate(&self, source);
	self.groups = self.opened;
	buf_truncate(out, start);
	translate(&self, source);
	/* In Perl a call leaves what its group captured alone, and in Oniguruma it does not. So
	 * calls go to a copy of the pattern, which is never matched by itself. */
	if (self.calls && self.groups) {
		self.shift = self.groups;
		buf_add_text(out, END_COMMENT "(?:");
		translate(&self, source);
		buf_add_text(out, END_COMMENT "){0}");
	}
	jv_free(self.numbers);
	return self.groups;
}
