#ifndef SPEC_DATASET_H
#define SPEC_DATASET_H
#include "spec/schema.h"

#define MAX_EXAMPLES 10000

/* The keys of a `dataset` block, in a task and in a manifest. */
extern const struct field dataset_fields[];
/* The keys of a task's `options`, `images` and `few_shot`, which say how rows become prompts. */
extern const struct field options_fields[], images_fields[], few_shot_fields[];

/* Checks what the tables above cannot, in a task whose keys have been read. */
int dataset_check_task(jv task, const struct document *document, struct error *err);
/* The `dataset` block that a task's examples are read by, given its items'. */
jv dataset_shots_block(jv task, jv dataset);
/* Whether the block's `map` has the name as a word. */
bool dataset_map_mentions(jv block, const char *name);
/* Whether the task's templates, `map` or other keys name that field of its rows. */
bool dataset_uses_field(jv task, const char *name);
/* Fails unless the row has each column in the list. */
int dataset_require_columns(jv row, jv names, struct error *err);
/* Says that the row lacks a column, and which it has. */
void dataset_format_missing(jv row, const char *name, struct error *err);
/* Calls dataset_format_missing, and is always -1. */
#define dataset_refuse_column(...) (dataset_format_missing(__VA_ARGS__), error_result())
#endif
