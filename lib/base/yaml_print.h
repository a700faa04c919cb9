#ifndef BASE_YAML_PRINT_H
#define BASE_YAML_PRINT_H
#include "base/json.h"

/* Appends the value as a YAML document that yaml_parse reads as the same value. */
void yaml_print(struct buf *out, jv value);
#endif
