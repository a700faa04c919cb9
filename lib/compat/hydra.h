#ifndef COMPAT_HYDRA_H
#define COMPAT_HYDRA_H
#include "base/json.h"

/*
 * The part of Hydra that GPTNT's player files need: merged mappings, `???`, and the interpolations
 * ${a.b}, ${oc.env:VAR,default}, ${oc.decode:...} and ${gptnt.eq:a,b}. Only what is asked for is
 * resolved, so the rest of a file may hold anything.
 */

/* Merges the value into *root at the dotted path, mapping by mapping. */
void hydra_merge(jv *root, const char *path, owned_jv value);

/*
 * Sets *out to the value at the dotted path, resolved, without the keys by which Hydra builds
 * objects (`_target_` and the like); absent if there is none. A variable whose name says that it
 * holds a secret is refused.
 */
int hydra_get(jv *out, jv root, const char *path, struct error *err);
/*
 * Resolves a value that may be secret: a variable comes out as the text ${VAR}, unless it is
 * unset and has a default. Sets *variable to the name of the last one met, or to absent.
 */
int hydra_get_secret(jv *out, jv *variable, jv root, const char *path, struct error *err);

/* Whether the name of a variable or a header says that it holds a secret. */
bool hydra_names_secret(const char *name);
#endif
