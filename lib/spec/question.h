#ifndef SPEC_QUESTION_H
#define SPEC_QUESTION_H
#include "base/digest.h"

/* A digest of what the task asks about a row: its turns with their images. Two rows that differ
 * only in other fields, in white space or in the order of their options have the same. */
struct digest question_digest(jv task, jv row);
#endif
