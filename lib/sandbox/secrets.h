#ifndef SANDBOX_SECRETS_H
#define SANDBOX_SECRETS_H
#include "base/json.h"

/* Variables that the user hands to provision and teardown. */

/* Sets *out to an object of the variables that `names` lists, by name or glob, in any case. */
int secrets_read(jv *out, jv names, struct error *err);
/* Returns the value with "[secret NAME]" in place of each secret. */
jv secrets_redact(owned_jv value, jv secrets);
/* Whether secrets_redact would change the value. */
bool secrets_held_in(jv value, jv secrets);
#endif
