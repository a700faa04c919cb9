#include "stage/mentions.h"

#include <ctype.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"

struct mentions {
	jv all, sought;
	jv by_name;   /* from a file's name to the set of the sought files of that name */
	jv by_module; /* from a directory's or a module's name to the set of its sought files */
};

static bool is_name_byte(char c)
{
	return isalnum((uint8_t)c) || (uint8_t)c >= 0x80 || (c && strchr("._-+@", c));
}

static bool has_code_ending(const char *path)
{
	static const char *const endings[] = { ".sh",  ".bash", ".bats", ".py",	  ".js", ".mjs",
					       ".cjs", ".ts",	".rb",	 ".pl",	  ".pm", ".lua",
					       ".php", ".jq",	".awk",	 ".R",	  ".c",	 ".h",
					       ".cpp", ".go",	".rs",	 ".java", ".mk", NULL };
	const char *dot = strrchr(path_name(path), '.');

	return dot && text_among(dot, endings);
}

bool mentions_is_code(const char *path, struct span text)
{
	return has_code_ending(path) || span_starts(text, "#!") ||
	       strcmp(path_name(path), "Makefile") == 0;
}

/* A name with spaces or the like is known by its last word, as a text is read in words. */
static void add_to_index(jv *index, struct span name, jv path)
{
	size_t start = name.len;

	while (start && is_name_byte(name.data[start - 1]))
		start--;

	jv key = json_from_span(span_after(name, start));
	jv files = jv_copy(json_get_by(*index, key));

	/* While the index holds the set too, each addition would copy it. */
	*index = jv_object_set(*index, jv_copy(key), jv_null());
	*index = jv_object_set(
		*index, key,
		jv_object_set(jv_is_valid(files) ? files : jv_object(), jv_copy(path), jv_true()));
}

struct mentions *mentions_new(jv all, jv sought)
{
	struct mentions *self = xalloc(sizeof(*self));
	jv path, unused;

	*self = (struct mentions){ all, sought, jv_object(), jv_object() };
	json_each_member(sought, path, unused) {
		const char *part = json_text(path);

		for (size_t len; part[len = strcspn(part, "/")]; part += len + 1)
			add_to_index(&self->by_module, (struct span){ part, len }, path);
		add_to_index(&self->by_name, span_of(part), path);
		if (has_code_ending(part) || text_ends(part, ".so"))
			add_to_index(&self->by_module, (struct span){ part, strcspn(part, ".") },
				     path);
	}
	return self;
}

/* Steps past $name, ${...} or {...} if the text starts with one, and returns whether it did. */
static bool take_variable(struct span *text)
{
	bool has_dollar = span_starts(*text, "$");
	size_t len = has_dollar;
	bool has_brace = len < text->len && text->data[len] == '{';

	len += has_brace;
	while ((has_dollar || has_brace) && len < text->len &&
	       (isalnum((uint8_t)text->data[len]) || text->data[len] == '_'))
		len++;
	if (has_brace && (len == text->len || text->data[len++] != '}'))
		return false;
	if (len <= (size_t)has_dollar)
		return false;
	*text = span_after(*text, len);
	return true;
}

/* Takes the next word that could be a path off the text, with '*' for each variable in it. Quotes
 * beside a variable do not end it. */
static void take_word(struct buf *word, struct span *text)
{
	buf_truncate(word, 0);
	while (text->len) {
		if (take_variable(text)) {
			buf_add_char(word, '*');
			*text = span_after(*text, span_starts(*text, "\""));
			continue;
		}

		char c = *text->data;

		*text = span_after(*text, 1);
		if (is_name_byte(c) || c == '/' || c == '*')
			buf_add_char(word, c);
		else if (word->len && !(c == '"' && span_starts(*text, "$")))
			break;
	}
	while (word->len && strchr("./", word->data[word->len - 1]))
		buf_truncate(word, word->len - 1);
}

static void add_indexed(jv *found, jv index, struct span name)
{
	jv key = json_from_span(name), files = json_get_by(index, key);

	if (name.len && jv_is_valid(files))
		*found = jv_object_merge(*found, jv_copy(files));
	jv_free(key);
}

static void add_matching(jv *found, const struct mentions *self, const char *pattern)
{
	jv path, unused;

	json_each_member(self->sought, path, unused) {
		if (fnmatch(pattern, json_text(path), FNM_LEADING_DIR) == 0)
			json_set(found, json_text(path), jv_true());
	}
}

/* The script may have changed directory, so the pattern may start at any depth. One that is all
 * wildcards is more often a variable or a product. */
static void find_pattern(jv *found, const struct mentions *self, const char *pattern)
{
	if (pattern[strspn(pattern, "*./")] == '\0')
		return;

	char *below = xformat("*/%s", pattern);

	add_matching(found, self, pattern);
	add_matching(found, self, below);
	free(below);
}

static void find_word(jv *found, const struct mentions *self, const char *word, bool is_code)
{
	while (text_starts(word, "./") || text_starts(word, "*/") || text_starts(word, "../") ||
	       *word == '/')
		word += strcspn(word, "/") + 1;

	const char *name = path_name(word);

	if (json_has(self->all, word)) {
		if (json_has(self->sought, word))
			json_set(found, word, jv_true());
	} else if (strchr(word, '*')) {
		if (is_code)
			find_pattern(found, self, word);
	} else if (is_code || strpbrk(word, "./")) {
		add_indexed(found, self->by_name, span_of(name));
		if (is_code || name != word)
			add_indexed(found, self->by_module, span_of(name));
		/* As in "import package.module". */
		if (is_code && name == word && !json_has(self->by_name, name))
			add_indexed(found, self->by_module,
				    (struct span){ name, strcspn(name, ".") });
	}
}

void mentions_find(jv *found, const struct mentions *self, struct span text, bool is_code)
{
	struct buf word = BUF_INIT;
	jv seen = jv_object();

	while (text.len) {
		take_word(&word, &text);
		if (!word.len || word.len > PATH_MAX || (is_code && json_has(seen, word.data)))
			continue;
		if (is_code)
			json_set(&seen, word.data, jv_true());
		find_word(found, self, word.data, is_code);
	}
	jv_free(seen);
	buf_release(&word);
}

void mentions_free(struct mentions *self)
{
	jv_free(self->by_module);
	jv_free(self->by_name);
	free(self);
}
