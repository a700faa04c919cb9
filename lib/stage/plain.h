#ifndef STAGE_PLAIN_H
#define STAGE_PLAIN_H
#include "base/json.h"

/* A conversation as one text, for a model without a chat template. */

/* Sets *out to the messages' texts, joined by the task's delimiter and separator. */
int plain_join(jv *out, jv task, jv messages, struct error *err);
/* The list of texts at which a reply to such messages has ended: the separator, which would begin
 * the next example. It is absent if there are no examples, or if an answer holds the separator. */
jv plain_stop(jv task, jv messages);
#endif
