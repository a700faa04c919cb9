#ifndef SPEC_SETTINGS_H
#define SPEC_SETTINGS_H
#include "spec/schema.h"

/* What is sent to a model beside the prompt: the keys of a `settings` block. */
extern const struct field settings_fields[];

/* Lays `flags`, an object keyed like a manifest with the settings beside the other keys, over
 * *evaluation, which is a record's `evaluation`. */
void settings_apply(jv *evaluation, jv flags);
#endif
