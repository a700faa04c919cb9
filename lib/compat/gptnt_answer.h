#ifndef COMPAT_GPTNT_ANSWER_H
#define COMPAT_GPTNT_ANSWER_H
#include "score/normalize.h"

/* The answer in a reply of GPTNT's form, <thought>...</thought><action>ANSWER</action>, or in a
 * bare one. It lies in `room`, which starts empty. */
struct span gptnt_answer(struct buf *room, struct span reply);

/* `parse: gptnt`, `normalize: gptnt` and `normalize: gptnt-ocr`. */
extern const struct reply_format gptnt_reply_format;
extern const struct normal_form gptnt_form, gptnt_ocr_form;
#endif
