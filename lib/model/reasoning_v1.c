/* Frozen: a resumed run of revision 1 reads its remaining replies as it read the earlier ones. */
#include <string.h>

#include "model/reasoning.h"

#define OPENING "<think>"
#define CLOSING "</think>"

bool reasoning_split_v1(struct reasoning_split *out, struct span text)
{
	struct span whole = span_trim(text);
	bool opened = span_starts(whole, OPENING);
	const char *closing = span_find(whole, span_of(CLOSING));
	const char *opening = span_find(whole, span_of(OPENING));

	if (!opened && (!closing || (opening && opening < closing)))
		return false;
	out->reasoning = span_after(whole, opened ? strlen(OPENING) : 0);
	out->answer = span_of("");
	if (closing) {
		out->answer = span_trim(
			span_after(whole, (size_t)(closing - whole.data) + strlen(CLOSING)));
		out->reasoning.len = (size_t)(closing - out->reasoning.data);
	}
	out->reasoning = span_trim(out->reasoning);
	return true;
}
