#ifndef DATA_PARQUET_NAMES_H
#define DATA_PARQUET_NAMES_H
#include "base/json.h"

/* duckdb does not tell names apart by case, so it gives the columns `Answer` and `answer` as
 * `Answer` and `answer_1`. These functions put the file's own names back. */

/* The tree of a file's fields, from the list of {name, children, type} that its schema is. Absent
 * if duckdb changes no name. */
jv parquet_names_tree(jv schema);
/* The value with the names of the tree's fields. */
jv parquet_names_restore(jv value, jv tree);
#endif
