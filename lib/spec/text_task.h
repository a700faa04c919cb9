#ifndef SPEC_TEXT_TASK_H
#define SPEC_TEXT_TASK_H
#include "spec/schema.h"

/* The parts of a task.yaml for base models: plain completions, likelihoods and perplexity. */

#define DEFAULT_CONTINUATION " {{option}}"
#define DEFAULT_SEPARATOR "\n\n"

/* Gives *task the `solver` that its method or its `continuation` implies, and checks the keys that
 * go with that solver. */
int text_task_normalize(jv *task, const struct document *document, struct error *err);

bool task_is_likelihood(jv task);
/* Whether it asks for the likelihood of a whole text, over rolling windows. */
bool task_is_rolling(jv task);
/* Whether its messages are joined into one text, and go through no chat template. */
bool task_is_plain(jv task);
/* Whether each option has a context of its own. */
bool task_has_option_in_context(jv task);
#endif
