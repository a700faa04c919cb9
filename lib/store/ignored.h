#ifndef STORE_IGNORED_H
#define STORE_IGNORED_H
#include "base/json.h"

/* `paths` is an object whose keys are files below the folder. Returns an object of those that git
 * ignores. A tracked file is never ignored, nor is any outside a work tree. If `spare_folder`, a
 * rule that ignores the folder as a whole does not count. */
jv ignored_among(const char *folder, jv paths, bool spare_folder);
#endif
