#include <stdio.h>
#include <stdlib.h>

#include "base/json.h"

#define ENOUGH_BYTES 1000
#define CONTEXT_BYTES 20
#define SHORT_TEXT 50

/* Where to start quoting two texts so that their first difference shows. */
static size_t quote_from(struct span a, struct span b)
{
	size_t same = 0;

	while (same < a.len && same < b.len && a.data[same] == b.data[same])
		same++;
	if (same <= CONTEXT_BYTES || (a.len <= SHORT_TEXT && b.len <= SHORT_TEXT))
		return 0;
	same -= CONTEXT_BYTES;
	while (same && ((uint8_t)a.data[same] & 0xc0) == 0x80)
		same--;
	return same;
}

struct excerpt json_excerpt_beside(jv value, jv other)
{
	size_t from = quote_from(json_span(value), json_span(other));
	jv rest = from ? json_from_span(span_after(json_span(value), from)) : jv_copy(value);
	struct excerpt shown;

	snprintf(shown.text, sizeof(shown.text), "%s%.2000s", from ? "..." : "",
		 json_excerpt(rest).text);
	jv_free(rest);
	return shown;
}

static void describe_members(struct buf *out, const char *path, jv before, jv after)
{
	jv all = jv_object_merge(jv_copy(before), jv_copy(after)), key, value;

	json_each_member(all, key, value) {
		char *inner = xformat("%s%s%s", path, *path ? "." : "", json_text(key));

		json_describe_changes(out, inner, json_get_by(before, key),
				      json_get_by(after, key));
		free(inner);
	}
	jv_free(all);
}

void json_describe_changes(struct buf *out, const char *path, jv before, jv after)
{
	jv element;

	if (out->len > ENOUGH_BYTES || json_equal(before, after))
		return;
	if (json_is_object(before) && json_is_object(after)) {
		describe_members(out, path, before, after);
	} else if (json_is_list(before) && json_is_list(after) &&
		   json_length(before) == json_length(after)) {
		json_each(before, i, element) {
			char *inner = xformat("%s[%d]", path, i);

			json_describe_changes(out, inner, element, json_at(after, i));
			free(inner);
		}
	} else {
		buf_format(out, "\n  %s: was %s, now %s", path,
			   json_given(before) ? json_excerpt_beside(before, after).text : "unset",
			   json_given(after) ? json_excerpt_beside(after, before).text : "unset");
	}
}
