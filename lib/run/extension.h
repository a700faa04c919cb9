#ifndef RUN_EXTENSION_H
#define RUN_EXTENSION_H
#include "base/json.h"

/* A block of run_meta.json that describes a run in another tool's terms. lib/compat supplies it. */
struct run_extension {
	const char *key;
	/* The block for these pinned tasks; null if the run has none. */
	jv (*describe)(jv tasks, jv evaluation);
	/* The keys of the evaluation that a block holds. */
	jv (*evaluation)(jv block);
	/* Adds what that tool expects in the reply files of a run that has the block. */
	void (*extend_reply)(jv *reply);
};

void extension_register(const struct run_extension *extension);
/* These call the above, and do nothing if none is registered. */
void extension_describe(jv *meta, jv tasks, jv evaluation);
jv extension_evaluation(jv meta);
void extension_extend_reply(jv *reply, jv meta);
/* Gives *meta the block of other metadata; if `only_null`, only where that has none. */
void extension_copy(jv *meta, jv from, bool only_null);
#endif
