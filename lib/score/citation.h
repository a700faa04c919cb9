#ifndef SCORE_CITATION_H
#define SCORE_CITATION_H
#include "base/json.h"

/* Whether brackets in prose that happen to be JSON are something else, such as the [1] of a source,
 * the [0] of an index or the [ ] of a checklist. */
enum citation {
	CITATION_SURE,
	CITATION_LIKELY, /* the answer only where there is no other */
	CITATION_NONE,
};

/* `part` is a JSON value within the text. `earlier` is the value found before it, if any. */
enum citation citation_kind(struct span text, struct span part, jv earlier);
#endif
