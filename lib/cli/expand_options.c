#include "cli/groups.h"
#include "stage/expand.h"

const struct cli_option cli_expand_options[] = {
	{ CLI_OPTION("limit-instances", CLI_COUNT, struct expand_options, limit, "N",
		     "keep only the first N rows"),
	  .field = { .min = 1, .max = MAX_ITEMS } },
	{ CLI_OPTION("sample", CLI_COUNT, struct expand_options, sample, "N",
		     "keep N rows drawn at random, the same ones every time"),
	  .field = { .min = 1, .max = MAX_ITEMS } },
	{ CLI_OPTION("sample-seed", CLI_COUNT, struct expand_options, seed, "N",
		     "draw another sample (0)"),
	  .field = { .min = 0, .max = 9e15 }, .heading = CLI_TASKS_HEADING },
	{ CLI_OPTION("repeats", CLI_COUNT, struct expand_options, repeats, "N",
		     "make N items of each row (1)"),
	  .field = { .min = 1, .max = MAX_ITEMS } },
	{ CLI_OPTION("shard", CLI_TEXT, struct expand_options, shard, "I/N",
		     "keep only the I-th of N shares of the items, from 1") },
	CLI_END,
};
