#ifndef MODEL_REPLY_H
#define MODEL_REPLY_H
#include "model/model.h"
#include "model/request.h"

/* The fields that a call adds to a record, whatever answered it. */

/* {output, thoughts, finish, usage}. `usage` is absent where the server sent an error
 * in place of the reply, and so counted nothing. */
jv reply_new(struct span text, struct span thoughts, const char *finish, owned_jv usage);
/* The reply with any reasoning moved out of the output, and the whole text then kept as
 * `raw_output`. `messages` are those that it answers. */
jv reply_split_reasoning(owned_jv reply, jv messages, int revision);
/* A new reply to the request, with its reasoning split off, and cut at any stop sequence. */
jv reply_finish(owned_jv reply, const struct model *model, const struct request *request);
/* {error: {kind, message, http_status}}; a status of 0 is null. */
jv reply_error(const char *kind, const char *message, long http_status);
jv reply_too_large(void);
/* The error of a call that was stopped before its first attempt. */
jv reply_unsent(void);
bool reply_is_unsent(jv reply);
/* The error that is stored for an item while it is under way. */
jv reply_unfinished(void);
/* The value without any of the listed secrets in its text. A short one may be
 * a stand-in such as "none", which honest answers hold too, and goes only if `short_too`. */
jv reply_redact(owned_jv value, jv secrets, bool short_too);

/* The keys that a reply or an error may have; NULL-terminated. */
extern const char *const reply_keys[];
#endif
