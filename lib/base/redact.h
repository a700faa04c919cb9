#ifndef BASE_REDACT_H
#define BASE_REDACT_H
#include "base/json.h"

/* Returns the value with a mark in place of each secret in its texts, at any depth. `marks` maps
 * each secret to its mark. If `numbers_too`, a number whose digits hold a secret becomes such a
 * text. Where long output was truncated (CUT_START), what is left of a secret is replaced too. */
jv redact(owned_jv value, jv marks, bool numbers_too);
#endif
