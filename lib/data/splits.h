#ifndef DATA_SPLITS_H
#define DATA_SPLITS_H
#include "base/json.h"

/* The file whose keys take the place of those in the README's front matter. */
#define CARD_FILE ".huggingface.yaml"

/* A repository or directory that is laid out as the Hub's datasets are. It owns none of its
 * members. */
struct repository {
	const char *name; /* for messages; its last part is the dataset's own name */
	jv paths;	  /* all its files, sorted */
	jv card;	  /* the front matter of its README */
	int revision;	  /* of the rules by which its files are found */
	bool warn;	  /* of a layout that may not be read as it was meant */
};

/* Finds the files of a config and split. `wanted` may have a `config` and a `split`, each a name or
 * a list of them. Sets *out to a list of {path, config}. One also has `settings` if the card says
 * how it is read, and `has_images` if its rows name image files. */
int splits_choose(jv *out, const struct repository *repository, jv wanted, struct error *err);
#endif
