#ifndef VIEW_FACTS_H
#define VIEW_FACTS_H
#include "base/json.h"

/* Reads the fields of a run or an item in the form that the views show. */

/* A member as printf takes it; -1 or NAN if it is no such number. */
long long fact_count(jv object, const char *key);
double fact_figure(jv object, const char *key);
/* "s", unless the count is 1. */
const char *fact_plural(long long count);
/* When the run began, to the minute. */
jv fact_date(jv run);

bool fact_has_status(jv item, const char *status);
/* Whether it ended in an error, or is missing. */
bool fact_is_unfinished(jv item);
/* A member as text: a string as it is, null as nothing, and all else as JSON. */
jv fact_text(jv object, const char *key);
/* A message's text, with each image named in its place. */
jv fact_content(jv message);
/* A lone message's text; of several, each after its role. */
jv fact_prompt(jv item);
/* Why the item has no verdict; nothing if it has one. */
jv fact_error(jv item);
#endif
