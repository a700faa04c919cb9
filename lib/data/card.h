#ifndef DATA_CARD_H
#define DATA_CARD_H
#include "base/json.h"

/* What a dataset's card says of how its files are read. */

/* The keys of one of the card's configs that change which rows a file gives; absent if none do. */
jv card_settings(jv config);
/*
 * Sets *out to a `dataset` block with those settings for the file `name`, under the block's own
 * keys. It has `field` if the rows are a list inside a JSON object. Fails for a setting that assay
 * cannot follow.
 */
int card_apply(jv *out, jv block, jv settings, const char *name, struct error *err);
/* Lays the keys of the .huggingface.yaml at `path`, which messages call `name`, over *card. */
int card_overlay(jv *card, const char *path, const char *name, struct error *err);
#endif
