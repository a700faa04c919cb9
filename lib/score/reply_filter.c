#include "score/reply_filter.h"

#include <ctype.h>
#include <string.h>
#include <utf8proc.h>

#include "score/characters.h"
#include "score/python_text.h"
#include "spec/verification.h"

#define DEFAULT_PATTERN "#### (-?[0-9.,]+)"
#define DEFAULT_FALLBACK "[invalid]"
/* After Z the harness's labels are signs that break its own pattern. */
#define MOST_CHOICES 26

/* One filter at work on one reply. */
struct step {
	const struct check_context *ctx;
	borrowed_jv options;
	struct filtered *reply;
};

int remove_ignored(jv *text, struct scorer *scorer, jv options, struct error *err)
{
	jv sources = json_as_list(json_get(options, "regexes_to_ignore")), source, rest;
	struct pattern *pattern;
	int result = 0;

	json_each(sources, i, source) {
		if ((result = pattern_cached(&pattern, &scorer->patterns, json_span(source), err)) <
			    0 ||
		    (result = python_remove(&rest, pattern, json_span(*text), err)) < 0)
			break;
		json_replace(text, rest);
	}
	jv_free(sources);
	return result;
}

static struct span pattern_of(jv options)
{
	return json_has(options, "regex_pattern") ? json_span(json_get(options, "regex_pattern"))
						  : span_of(DEFAULT_PATTERN);
}

/* Sets *out to the match that `group_select` chooses, stripped. Returns 0 if there is none. */
static int find(struct span *out, const struct step *step, struct span source, jv text,
		struct error *err)
{
	jv place = json_get(step->options, "group_select");
	struct pattern *pattern;

	if (pattern_cached(&pattern, &step->ctx->scorer->patterns, source, err) < 0)
		return -1;

	int got = python_find(out, pattern, json_span(text),
			      json_given(place) ? (int64_t)json_number(place) : 0, err);

	if (got > 0)
		*out = python_strip(*out);
	return got;
}

/* Replaces the reply's text by what was found, or by the fallback if that is absent. */
static void set_found(struct step *step, owned_jv found)
{
	jv fallback = json_get(step->options, "fallback");

	if (!jv_is_valid(found)) {
		found = json_given(fallback) ? jv_copy(fallback) : jv_string(DEFAULT_FALLBACK);
		step->reply->fell_back = true;
	}
	json_replace(&step->reply->text, found);
}

static int apply_regex(struct step *step, struct error *err)
{
	struct span found;
	int got = find(&found, step, pattern_of(step->options), step->reply->text, err);

	if (got >= 0)
		set_found(step, got ? json_from_span(found) : jv_invalid());
	return got < 0 ? -1 : 0;
}

static bool is_punctuation(int32_t character)
{
	utf8proc_category_t category = utf8proc_category(character);

	return category >= UTF8PROC_CATEGORY_PC && category <= UTF8PROC_CATEGORY_PO;
}

/* The form in which a reply is searched for the choices' texts. */
static int simplify(jv *text, const struct step *step, struct error *err)
{
	if (remove_ignored(text, step->ctx->scorer, step->options, err) < 0)
		return -1;
	if (json_is_true(json_get(step->options, "ignore_case")))
		json_replace(text, python_lower(json_span(*text)));
	if (json_is_true(json_get(step->options, "ignore_punctuation")))
		json_replace(text, python_without(json_span(*text), is_punctuation));
	return 0;
}

static borrowed_jv choices_of(const struct check_context *ctx)
{
	return json_get(json_get(ctx->record, "row"), "choices");
}

/* A pattern for any of the object's keys, which tries the longest first. */
static jv pattern_of_keys(jv object)
{
	jv keys = jv_array(), ranks = jv_array(), key, value;
	struct buf source = BUF_INIT;

	json_each_member(object, key, value) {
		json_append(&keys, jv_copy(key));
		json_append(&ranks, jv_number(-(double)json_span(key).len));
	}
	keys = jv_sort(keys, ranks);
	json_each(keys, i, key) {
		buf_add_text(&source, i ? "|" : "");
		for (struct span rest = json_span(key); rest.len;) {
			int32_t character = character_take(&rest);

			if (character < 0x80 && !isalnum(character))
				buf_format(&source, "\\x{%x}", (unsigned)character);
			else
				character_add(&source, character);
		}
	}
	jv_free(keys);
	return json_take_buf(&source);
}

/* Sets *out to the label of the choice whose text is in the reply, if there is one. */
static int find_choice_text(jv *out, const struct step *step, struct error *err)
{
	jv labels = jv_object(), reply = jv_copy(step->reply->text), choice;
	int got = simplify(&reply, step, err);
	struct span found;

	json_each(choices_of(step->ctx), i, choice) {
		jv text = json_from_span(python_strip(json_span(choice)));

		got = got < 0 ? -1 : simplify(&text, step, err);
		labels = jv_object_set(labels, text, jv_string_fmt("(%c)", 'A' + i));
	}

	jv source = pattern_of_keys(labels);

	if (got == 0 && (got = find(&found, step, json_span(source), reply, err)) > 0 &&
	    found.len) {
		jv text = json_from_span(found), label = json_get_by(labels, text);

		*out = jv_copy(jv_is_valid(label) ? label : text);
		jv_free(text);
	}
	jv_free(source);
	jv_free(reply);
	jv_free(labels);
	return got < 0 ? -1 : 0;
}

/* Sets *out to the label of the choice whose letter follows a colon, if there is one. */
static int find_choice_letter(jv *out, const struct step *step, struct error *err)
{
	jv source = jv_string_fmt(":[\\s\\x{1c}-\\x{1f}]*([A-%c])",
				  'A' + json_length(choices_of(step->ctx)) - 1);
	struct span found;
	int got = find(&found, step, json_span(source), step->reply->text, err);

	if (got > 0)
		*out = jv_string_fmt("(%c)", *found.data);
	jv_free(source);
	return got < 0 ? -1 : 0;
}

static int apply_multi_choice(struct step *step, struct error *err)
{
	if (!json_is_text(step->reply->text))
		json_replace(&step->reply->text, jv_string(""));

	struct span text;
	int got = find(&text, step, pattern_of(step->options), step->reply->text, err);
	jv found = got > 0 && text.len ? json_from_span(text) : jv_invalid();

	if (got < 0 || (!jv_is_valid(found) && find_choice_text(&found, step, err) < 0) ||
	    (!jv_is_valid(found) && find_choice_letter(&found, step, err) < 0))
		return -1;
	set_found(step, found);
	return 0;
}

static jv stripped(struct span text)
{
	return json_from_span(python_strip(text));
}

static int apply_map(struct step *step, struct error *err)
{
	jv text = step->reply->text;
	jv value = json_is_text(text) ? json_get_by(json_get(step->options, "mapping_dict"), text)
				      : jv_invalid();

	(void)err;
	json_replace(
		&step->reply->text,
		json_or_null(json_given(value) ? value : json_get(step->options, "default_value")));
	return 0;
}

static int apply_first_k(struct step *step, struct error *err)
{
	(void)err;
	if (!jv_is_valid(step->reply->vote))
		step->reply->is_dropped |= json_get_count(step->ctx->record, "repeat") >=
					   json_get_count(step->options, "k");
	return 0;
}

static int apply_vote(struct step *step, struct error *err)
{
	(void)err;
	if (!jv_is_valid(step->reply->vote))
		step->reply->vote = jv_copy(step->reply->text);
	return 0;
}

#define FUNCTION_FIELD                                                                             \
	{                                                                                          \
		.key = "function", .kind = FIELD_TEXT                                              \
	}
#define PATTERN_FIELDS                                                                             \
	FUNCTION_FIELD, { .key = "regex_pattern", .kind = FIELD_TEXT },                            \
		{ .key = "group_select", .kind = FIELD_INTEGER, .min = -1e6, .max = 1e6 },         \
	{                                                                                          \
		.key = "fallback", .kind = FIELD_TEXT                                              \
	}

static const struct field plain_fields[] = { FUNCTION_FIELD, { .key = NULL } };
static const struct field regex_fields[] = { PATTERN_FIELDS, { .key = NULL } };
static const struct field multi_choice_fields[] = {
	PATTERN_FIELDS,
	{ .key = "ignore_case", .kind = FIELD_BOOLEAN },
	{ .key = "ignore_punctuation", .kind = FIELD_BOOLEAN },
	{ .key = "regexes_to_ignore", .kind = FIELD_TEXTS },
	{ .key = NULL },
};
static const struct field map_fields[] = {
	FUNCTION_FIELD,
	{ .key = "mapping_dict", .kind = FIELD_MAPPING },
	{ .key = "default_value", .kind = FIELD_TEXT },
	{ .key = NULL },
};
static const struct field first_k_fields[] = {
	FUNCTION_FIELD,
	{ .key = "k", .kind = FIELD_INTEGER, .min = 1, .max = 1e6 },
	{ .key = NULL },
};

/* Each has `apply` or `rewrite`. */
static const struct reply_filter {
	const char *name;
	const struct field *fields;
	int (*apply)(struct step *step, struct error *err);
	jv (*rewrite)(struct span text);
} filters[] = {
	{ "regex", regex_fields, .apply = apply_regex },
	{ "multi_choice_regex", multi_choice_fields, .apply = apply_multi_choice },
	{ "remove_whitespace", plain_fields, .rewrite = stripped },
	{ "lowercase", plain_fields, .rewrite = python_lower },
	{ "uppercase", plain_fields, .rewrite = python_upper },
	{ "map", map_fields, .apply = apply_map },
	{ "take_first_k", first_k_fields, .apply = apply_first_k },
	{ "majority_vote", plain_fields, .apply = apply_vote },
};

/* Finds the filter that an element of `filters` names, and sets *options to that element's keys. */
static int read_filter(const struct reply_filter **out, jv *options, jv written, struct error *err)
{
	struct buf names = BUF_INIT;

	for (size_t i = 0; i < ARRAY_SIZE(filters); i++) {
		*out = &filters[i];
		if (json_has_text(written, "function", filters[i].name))
			return verification_read(options, written, filters[i].fields, true, err);
	}
	for (size_t i = 0; i < ARRAY_SIZE(filters); i++)
		buf_format(&names, "%s%s", i ? ", " : "", filters[i].name);
	error_format(err, "its 'function' is missing or unknown");
	error_format_hint(err, "use one of: %s", buf_text(&names));
	buf_release(&names);
	return -1;
}

static int check_options(struct scorer *scorer, jv options, struct error *err)
{
	jv nothing = jv_string(""), key, value;
	struct pattern *pattern;
	int result = remove_ignored(&nothing, scorer, options, err);

	jv_free(nothing);
	if (result < 0 || pattern_cached(&pattern, &scorer->patterns, pattern_of(options), err) < 0)
		return -1;
	if (json_has_text(options, "function", "take_first_k") && !json_has(options, "k"))
		return error_set(err, "'k' is missing");
	json_each_member(json_get(options, "mapping_dict"), key, value) {
		if (!json_is_text(value))
			return error_set(err, "'mapping_dict' has %s for '%.100s', not text",
					 json_kind_name(value), json_text(key));
	}
	return 0;
}

static bool has_filter(jv check, const char *name)
{
	jv written;

	json_each(json_get(check, "filters"), i, written) {
		if (json_has_text(written, "function", name))
			return true;
	}
	return false;
}

int reply_filters_check(struct scorer *scorer, jv check, struct error *err)
{
	const struct reply_filter *filter;
	jv written, options;

	json_each(json_get(check, "filters"), i, written) {
		if (read_filter(&filter, &options, written, err) < 0)
			return error_prefix(err, "filter %d", i + 1);

		int result = check_options(scorer, options, err);

		jv_free(options);
		if (result < 0)
			return error_prefix(err, "filter %d", i + 1);
	}
	if (!has_filter(check, "take_first_k") || has_filter(check, "majority_vote"))
		return 0;
	error_format(err, "'take_first_k' chooses the repeats for a vote, and there is none");
	return error_hint(err, "add '{function: majority_vote}' after it");
}

int reply_filters_check_item(const struct check_context *ctx, struct error *err)
{
	if (!has_filter(ctx->check, "multi_choice_regex"))
		return 0;

	jv choices = choices_of(ctx), choice;
	bool is_good = json_is_list(choices) && json_length(choices) &&
		       json_length(choices) <= MOST_CHOICES;

	json_each(choices, i, choice)
		is_good = is_good && json_is_text(choice);
	if (is_good)
		return 0;
	error_format(err, "'multi_choice_regex' cannot read the row's 'choices'");
	return error_hint(err, "give each row a list of 1 to %d texts under that name",
			  MOST_CHOICES);
}

int reply_filters_apply(struct filtered *out, const struct check_context *ctx, struct error *err)
{
	const struct reply_filter *filter;
	jv written, options;
	int result = 0;

	*out = (struct filtered){ .text = json_from_span(ctx->answer) };
	json_each(json_get(ctx->check, "filters"), i, written) {
		if (result < 0 || read_filter(&filter, &options, written, err) < 0)
			return -1;
		if (filter->apply)
			result = filter->apply(&(struct step){ ctx, options, out }, err);
		else if (json_is_text(out->text))
			json_replace(&out->text, filter->rewrite(json_span(out->text)));
		jv_free(options);
	}
	return result;
}

void filtered_release(struct filtered *filtered)
{
	jv_free(filtered->text);
	jv_free(filtered->vote);
}
