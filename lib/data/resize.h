#ifndef DATA_RESIZE_H
#define DATA_RESIZE_H
#include "base/json.h"

/* Sets *out to the messages with each image stretched to `dimensions`, {width, height}, or turned
 * as its part's `orientation` says. Null dimensions change nothing. The results are PNG files, and
 * are kept in the cache. */
int resize_messages(jv *out, jv messages, jv dimensions, struct error *err);
#endif
