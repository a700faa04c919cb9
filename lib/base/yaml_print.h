#ifndef BASE_YAML_PRINT_H
#define BASE_YAML_PRINT_H
#include "base/json.h"

/* Appends the value as a YAML document that yaml_parse reads as the same value. */
void yaml_print(struct buf *out, jv value);
/* Writes the value to a YAML file, which appears whole or not at all. */
int yaml_save(const char *path, jv value, struct error *err);
#endif
