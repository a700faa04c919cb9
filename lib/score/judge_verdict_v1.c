/* How revision 1 read a judge's reply. Stored runs are verified by it, so it never changes. */
#include <ctype.h>
#include <string.h>

#include "score/judge_verdict.h"

#define MARK "verdict"
#define DECORATION " \t*_`"

static struct span skip(struct span text, const char *among)
{
	while (text.len && *text.data && strchr(among, *text.data))
		text = span_after(text, 1);
	return text;
}

/* If the text starts with a verdict, returns its score and steps past it; otherwise -1. */
static int take_verdict(struct span *text)
{
	struct span rest = *text;

	if (!span_take(&rest, MARK))
		return -1;
	rest = skip(rest, DECORATION);
	if (!span_take(&rest, ":"))
		return -1;
	rest = skip(rest, DECORATION "\r\n");

	int score = span_take(&rest, "pass") ? 1 : span_take(&rest, "fail") ? 0 : -1;

	if (score < 0 || (rest.len && isalnum((uint8_t)*rest.data)))
		return -1;
	*text = skip(rest, DECORATION ".!\r");
	return score;
}

struct verdicts {
	int last; /* of those that end a line; -1 if there is none */
	bool any, mixed;
	bool closes; /* the last one ends the text, and is not set off as a quotation */
};

static struct verdicts find_verdicts(struct span text)
{
	struct verdicts found = { .last = -1 };
	bool quoted = span_starts(text, ">");

	while (text.len) {
		int score = take_verdict(&text);

		if (score < 0) {
			quoted = *text.data == '\n' ? span_starts(text, "\n>") : quoted;
			text = span_after(text, 1);
			continue;
		}
		found.any = true;
		if (text.len && *text.data != '\n')
			continue;
		found.mixed = found.mixed || (found.last >= 0 && found.last != score);
		found.last = score;
		found.closes = !quoted && !text.len;
	}
	return found;
}

bool ends_in_quotation(struct span said, struct span work)
{
	size_t same = 0;

	while (same < said.len && same < work.len &&
	       said.data[said.len - 1 - same] == work.data[work.len - 1 - same])
		same++;
	return same == work.len || same > strlen(".\n\n**VERDICT: PASS**") + 20;
}

int judge_verdict_v1(struct span reply, struct span work)
{
	struct span said = span_trim(reply);
	struct verdicts own = find_verdicts(said);

	if (!find_verdicts(work).any)
		return own.closes || !own.mixed ? own.last : -1;
	/* The work holds a verdict, which the judge may only be quoting. */
	if (!own.closes || (own.last == 1 && ends_in_quotation(said, span_trim(work))))
		return -1;
	return own.last;
}
