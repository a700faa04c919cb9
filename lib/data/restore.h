#ifndef DATA_RESTORE_H
#define DATA_RESTORE_H
#include "base/json.h"

/* Makes sure that the cache has the images of a stored item, by reading its dataset again at the
 * pinned commit or version. The task's folder must be in the cache; *seen is an object that caches
 * the loaded tasks. */
int images_restore(jv item, jv *seen, struct error *err);
#endif
