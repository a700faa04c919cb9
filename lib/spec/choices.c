#include "spec/choices.h"

#include <ctype.h>
#include <string.h>

#include "base/digest.h"
#include "spec/dataset.h"
#include "spec/option_refs.h"
#include "spec/template.h"
#include "spec/text_task.h"

#define MOST_LIKELIHOOD_OPTIONS 10000

/* Whether the options are told apart by their places alone, and so need no letters. */
static bool goes_by_place(jv task)
{
	return task_is_likelihood(task) &&
	       !json_is_true(json_get(json_get(task, "options"), "shuffle"));
}

static int add_text(jv *texts, jv value, const char *field, struct error *err)
{
	jv text = json_scalar_text(value);

	if (jv_is_valid(text)) {
		json_append(texts, text);
		return 0;
	}
	error_format(err, "an option in '%s' is %s", field, json_kind_name(value));
	return error_hint(err, "make each option a text with 'map'");
}

/* Collects the options from the fields in `from`. Empty fields at the end are left out. */
static int gather(jv *texts, jv task, jv row, struct error *err)
{
	jv from = json_get(json_get(task, "options"), "from"), field, option;
	int least = goes_by_place(task) ? 1 : 2;
	int most = goes_by_place(task) ? MOST_LIKELIHOOD_OPTIONS : MAX_OPTIONS;
	int count = 0;

	if (dataset_require_columns(row, from, err) < 0)
		return -1;
	json_each(from, i, field) {

		jv value = json_get_by(row, field);

		if (json_is_text(value) ? span_trim(json_span(value)).len > 0 : json_given(value))
			count = i + 1;
	}
	for (int i = 0; i < count; i++) {
		const char *name = json_text(json_at(from, i));
		jv value = json_get(row, name);

		if (!json_is_list(value) && add_text(texts, value, name, err) < 0)
			return -1;
		json_each(value, k, option) {
			if (add_text(texts, option, name, err) < 0)
				return -1;
		}
	}
	count = json_length(*texts);
	if (count >= least && count <= most)
		return 0;
	error_format(err, "the row has %d option%s, and there must be %d to %d", count,
		     count == 1 ? "" : "s", least, most);
	return error_hint(err,
			  "'from' names one field that holds a list, or a field for each option");
}

int choices_texts(jv *out, jv task, jv row, struct error *err)
{
	jv texts = jv_array();
	int result = gather(&texts, task, row, err);

	return json_return(out, texts, result);
}

/* Without the ".0" that pandas gives whole numbers in a column with gaps. */
static struct span without_zero_fraction(struct span text)
{
	size_t len = text.len;

	while (len && text.data[len - 1] == '0')
		len--;
	if (len > 1 && text.data[len - 1] == '.' && isdigit((uint8_t)text.data[len - 2]))
		text.len = len - 1;
	return text;
}

struct span choices_bare_key(jv task, struct span key)
{
	key = span_trim(key);
	if (revision_of(task) < REVISION_2 || key.len < 2)
		return key;

	char first = key.data[0], last = key.data[key.len - 1];

	if ((first == '(' && last == ')') || (first == '[' && last == ']'))
		return (struct span){ key.data + 1, key.len - 2 };
	if (last == ')' || last == '.')
		return (struct span){ key.data, key.len - 1 };
	return without_zero_fraction(key);
}

int64_t choices_key_number(jv task, jv row)
{
	const char *field = json_get_text(json_get(task, "options"), "answer_index", "");
	jv written = json_scalar_text(json_get(row, field));
	int64_t number;
	bool is_number = text_to_count(&number, choices_bare_key(task, json_span(written)));

	jv_free(written);
	return is_number ? number : -1;
}

/* Sets *out to the place of an option, from its number or its letter. */
static int by_index(int64_t *out, jv task, jv row, int count, struct error *err)
{
	jv options = json_get(task, "options");
	const char *field = json_get_text(options, "answer_index", "");
	int first = json_get_count(options, "count_from") == 1;
	jv value = json_get(row, field);

	if (!jv_is_valid(value) && !text_to_count(out, span_of(field)))
		return dataset_refuse_column(row, field, err);

	jv written = jv_is_valid(value) ? json_scalar_text(value) : jv_string(field);
	struct span text = choices_bare_key(task, json_span(written));
	int result = 0;

	if (text_to_count(out, text))
		*out -= first;
	else
		*out = text.len == 1 ? (*text.data | 0x20) - 'a' : -1;
	if (*out < 0 || *out >= count) {
		error_format(err, "'%s' is '%.40s', which is none of the %d options", field,
			     span_trim(json_span(written)).len ? json_text(written) : "", count);
		if (!first && choices_key_number(task, row) == count)
			result = error_hint(err, "if the first option is 1, add 'count_from: 1' to "
						 "'options'");
		else
			result = error_hint(err,
					    "'answer_index' is a letter, or counts from %d; use "
					    "'map' to make it so",
					    first);
	}
	jv_free(written);
	return result;
}

/* Sets *out to the right option's text; to absent if the task does not say. */
static int find_answer(borrowed_jv *out, jv task, jv texts, jv row, struct error *err)
{
	jv options = json_get(task, "options");
	const char *field = json_get_text(options, "answer_index", NULL);
	int64_t index;
	jv text;

	*out = jv_invalid();
	if (field) {
		if (by_index(&index, task, row, json_length(texts), err) < 0)
			return -1;
		*out = json_at(texts, (int)index);
		return 0;
	}
	if (!(field = json_get_text(options, "answer_text", NULL)))
		return 0;
	if (!jv_is_valid(json_get(row, field)))
		return dataset_refuse_column(row, field, err);

	jv answer = json_scalar_text(json_get(row, field));

	json_each(texts, i, text) {
		if (jv_is_valid(answer) &&
		    span_equal(span_trim(json_span(text)), span_trim(json_span(answer))))
			*out = text;
	}
	json_each(texts, i, text) {
		if (jv_is_valid(answer) && !jv_is_valid(*out) && revision_of(task) >= REVISION_2 &&
		    span_equal(without_zero_fraction(span_trim(json_span(text))),
			       without_zero_fraction(span_trim(json_span(answer)))))
			*out = text;
	}
	jv_free(answer);
	if (jv_is_valid(*out))
		return 0;
	error_format(err, "the answer in '%s' is none of the options", field);
	return error_hint(err, "correct the row; if that field is a letter or a number, name it as "
			       "'answer_index'");
}

/* Shuffles the options, seeded by the row. Stored runs depend on the order, so it must not change.
 * An option with a bit in `fixed` keeps its place, and the others stay on their side of it. */
static jv shuffled(jv texts, jv row, uint32_t fixed)
{
	struct digest seed = digest_of_json(row);
	jv ranks = jv_array();

	for (int i = 0, section = 0; i < json_length(texts); i++) {
		jv name = jv_string_fmt("%s %d", seed.hex, i);
		bool is_fixed = fixed >> i & 1;

		section += is_fixed;
		json_append(&ranks, jv_string_fmt("%02d %s", section,
						  digest_of_bytes(json_span(name)).hex));
		section += is_fixed;
		jv_free(name);
	}
	return jv_sort(jv_copy(texts), ranks);
}

static void add_texts(jv *texts, jv value)
{
	jv key, member;

	if (json_is_text(value))
		json_append(texts, jv_copy(value));
	json_each(value, i, member)
		add_texts(texts, member);
	json_each_member(value, key, member)
		add_texts(texts, member);
}

/* The row's texts that the model reads beside the options. The templates' own words are left out:
 * what they say of letters is how to reply. */
static jv question_texts(jv task, jv row, jv shown)
{
	jv templates[] = { json_get(task, "instruction"), json_get(task, "system"), shown };
	jv texts = jv_array(), field, value;

	json_each_member(row, field, value) {
		bool is_read = json_equal(field, json_get(task, "messages"));

		for (size_t i = 0; i < ARRAY_SIZE(templates); i++)
			is_read = is_read ||
				  template_mentions(json_span(templates[i]), json_span(field));
		if (is_read && strcmp(json_text(field), "options") != 0)
			add_texts(&texts, value);
	}
	return texts;
}

static uint32_t fixed_options(jv task, jv row, jv texts, jv shown)
{
	if (revision_of(task) < REVISION_2)
		return 0;

	jv question = question_texts(task, row, shown);
	uint32_t fixed = options_fixed(texts, question);

	jv_free(question);
	return fixed;
}

jv choices_label(int place, int count)
{
	return count <= MAX_OPTIONS ? jv_string_fmt("%c", 'A' + place)
				    : jv_string_fmt("%d", place + 1);
}

/* How a target names an option: by its letter, or by its place if there are too many for that. */
static jv key_of(int place, int count)
{
	return count <= MAX_OPTIONS ? choices_label(place, count) : json_from_count(place);
}

/* The key of the one option that the row names, whichever others have the same text. */
static jv own_key(jv task, jv texts, jv row, jv answer)
{
	const char *field = json_get_text(json_get(task, "options"), "answer_text", NULL);
	jv wanted =
		field && json_contains(texts, json_get(row, field)) ? json_get(row, field) : answer;
	int64_t place = 0;

	if (!field)
		by_index(&place, task, row, json_length(texts), ERROR_IGNORED);
	while (field && !json_equal(json_at(texts, (int)place), wanted))
		place++;
	return key_of((int)place, json_length(texts));
}

/* Returns {texts, lines, letters}. Every option with the text of the answer counts as right. */
static jv lettered(owned_jv texts, jv answer)
{
	struct buf lines = BUF_INIT;
	jv letters = jv_array(), text;

	json_each(texts, i, text) {
		struct span shown = span_trim(json_span(text));
		jv label = choices_label(i, json_length(texts));

		buf_format(&lines, "%s%s. ", i ? "\n" : "", json_text(label));
		jv_free(label);
		buf_add_span(&lines, shown);
		if (jv_is_valid(answer) && span_equal(shown, span_trim(json_span(answer))))
			json_append(&letters, key_of(i, json_length(texts)));
	}

	return JSON_OBJECT({ "texts", texts }, { "lines", json_take_buf(&lines) },
			   { "letters", letters });
}

int choices_letter(jv *out, jv task, jv row, jv shown, struct error *err)
{
	jv options = json_get(task, "options"), texts, answer;
	bool shuffle = json_is_true(json_get(options, "shuffle"));

	if (choices_texts(&texts, task, row, err) < 0)
		return -1;

	int result = find_answer(&answer, task, texts, row, err);

	if (result == 0) {
		uint32_t fixed = shuffle ? fixed_options(task, row, texts, shown) : 0;

		*out = lettered(shuffle ? shuffled(texts, row, fixed) : jv_copy(texts), answer);
		if (goes_by_place(task) && jv_is_valid(answer))
			json_set(out, "letters", JV_ARRAY(own_key(task, texts, row, answer)));
		if (fixed)
			json_set(out, "held", jv_true());
	}
	jv_free(texts);
	return result;
}
