#ifndef STAGE_PROMPT_H
#define STAGE_PROMPT_H
#include "base/json.h"

/* What a task's templates make of a row. */

/* What placeholders are filled from: the row, under the `parameters` and the lettered options. */
struct scope {
	jv values;
	jv choices; /* {texts, lines, letters}; absent for a task without options */
};

int scope_make(struct scope *out, jv task, jv row, jv parameters, struct error *err);
void scope_release(struct scope *scope);

/* Sets *out to the item's messages, with its `shots` as earlier turns. Placeholders that stay
 * unfilled are added to *unfilled, each with the reason. */
int prompt_messages(jv *out, jv task, jv item, const struct scope *scope, jv *unfilled,
		    struct error *err);
/* Sets *out to all that the item asks of the model: its `messages`, joined into one if the task is
 * plain, and any `continuations`, `chat_template` and `settings`. */
int prompt_fields(jv *out, jv task, jv item, const struct scope *scope, jv *unfilled,
		  struct error *err);
/* Sets *out to the target. It must be there if `is_needed`, or if the task gives its template. */
int prompt_target(jv *out, jv task, const struct scope *scope, bool is_needed, struct error *err);
#endif
