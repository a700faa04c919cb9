#include "score/citation.h"
#include "score/scan.h"

#include <ctype.h>
#include <string.h>

#define LONGEST_CITATION 40
#define MOST_DIGITS 3

static const char *const before_source[] = {
	"see",	     "cf",	  "per",	"source",	"sources",   "ref",
	"refs",	     "reference", "references", "citation",	"citations", "footnote",
	"footnotes", "note",	  "notes",	"cited",	"document",  "passage",
	"quelle",    "quellen",	  "fuente",	"fuentes",	"来源",	     "参考",
	"参见",	     "文献",	  "资料",	"according to", "shown in",  "described in",
	NULL
};
static const char *const before_answer[] = {
	"is",	   "are",    "be",	"was",	    "get",    "gets", "got",	"gives",  "give",
	"returns", "return", "yields",	"becomes",  "leaves", "find", "answer", "result", "output",
	"but",	   "rather", "instead", "actually", "mean",   "so",   "ist",	"est",	  "es",
	"=",	   "->",     "→",	":",	    "：",     "是",   "为",	"は",	  NULL
};

/* [1], [2, 5] or [ ]: small whole numbers from 1, or only a space. */
static bool looks_like_citation(struct span part)
{
	size_t digits = 0;

	if (*part.data != '[' || part.len > LONGEST_CITATION || part.len == 2)
		return false;
	for (size_t i = 1; i + 1 < part.len; i++) {
		digits = isdigit((uint8_t)part.data[i]) ? digits + 1 : 0;
		if (digits > MOST_DIGITS || (digits == 1 && part.data[i] == '0') ||
		    (!digits && part.data[i] != ',' && part.data[i] != ' '))
			return false;
	}
	return true;
}

/* Whether what comes before this text is code, in bold or in a box. */
static bool is_set_off(struct span after)
{
	return span_starts(after, "`") || span_starts(after, "\n```") || span_starts(after, "**") ||
	       span_starts(after, "}") || span_starts(after, "</answer");
}

static bool is_list_of_numbers(jv value)
{
	return json_is_list(value) &&
	       (!json_length(value) || json_kind(json_at(value, 0)) == JV_KIND_NUMBER);
}

enum citation citation_kind(struct span text, struct span part, jv earlier)
{
	struct span before = { text.data, (size_t)(part.data - text.data) };
	struct span after = span_after(text, before.len + part.len);
	struct span lead = before;
	bool attached = before.len && (isalnum((uint8_t)part.data[-1]) || part.data[-1] == ']' ||
				       part.data[-1] == '^' || part.data[-1] == ')');

	/* As in items[0], row["id"], x[1][2] and [1](address). */
	if (*part.data == '[' && (attached || span_starts(after, "(")) &&
	    !memchr(part.data, ',', part.len) && !memchr(part.data, '{', part.len))
		return CITATION_SURE;
	if (!looks_like_citation(part))
		return CITATION_NONE;
	drop_bytes(&lead, " \t\r\n*`\"$\\(");

	struct span label = lead;

	drop_bytes(&label, ":.*");
	if (span_starts(after, ":") || drop_word(&label, before_source))
		return CITATION_SURE;
	if (drop_word(&lead, before_answer) || is_set_off(after))
		return CITATION_NONE;

	bool several = memchr(part.data, ',', part.len) != NULL;
	bool follows_directly = label.len && strchr("]}", label.data[label.len - 1]) &&
				!memchr(label.data + label.len, '\n', before.len - label.len);

	/* Several numbers are more often a list than sources, unless an object came first. */
	if (!jv_is_valid(earlier) ? several || !lead.len
				  : several && is_list_of_numbers(earlier) && !follows_directly)
		return CITATION_NONE;
	return CITATION_LIKELY;
}
