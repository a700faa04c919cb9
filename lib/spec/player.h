#ifndef SPEC_PLAYER_H
#define SPEC_PLAYER_H
#include "spec/schema.h"

/* A player is a model with its settings and capabilities: configs/player/NAME.yaml. */

/*
 * Sets *out to the keys that the player gives a record's `evaluation`. `name` may be a path too.
 * The file is looked for from `directory`, and then from the current one. `provider`, which may be
 * NULL, takes the place of the player's own.
 */
int player_load(jv *out, const char *name, const char *provider, const char *directory,
		struct error *err);
/* The list of the names of the players in the current directory. */
jv player_names(void);

/*
 * Loads the player that the flags name, or else that *evaluation names, and lays the flags'
 * settings over the result. `directory` is where the evaluation came from, or NULL.
 */
int player_apply(jv *evaluation, jv flags, const char *directory, struct error *err);

/* The keys of a player's `identity`. */
extern const struct field identity_fields[];

/* Another tool's way to write a player's file. */
struct player_format {
	bool (*recognizes)(jv file);
	int (*parse)(struct document *out, struct span text, const char *name, struct error *err);
	/* Sets *out to the keys for a record's `evaluation`. `provider` may be NULL. */
	int (*read)(jv *out, const struct document *file, const char *provider, struct error *err);
	/* The text by which that tool tells players apart, whatever format they were written in. */
	jv (*fingerprint)(jv capabilities);
};

void player_format_register(const struct player_format *format);
/* The registered format's fingerprint of a loaded player; absent if no format is registered. */
jv player_fingerprint(jv player);
#endif
