#include "cli/options.h"
#include "evaluation/control.h"
#include "evaluation/verbs.h"

int main(int argc, char **argv)
{
	static const struct cli_verb verbs[] = {
		{ "create", "run an evaluation, score it and commit it", cli_evaluation_create,
		  NULL },
		{ "retry", "ask again for a run's errors", cli_evaluation_retry, NULL },
		{ "replay", "run a run's snapshot again, as a new run", cli_evaluation_replay,
		  NULL },
		{ "wait", "wait until a run has ended", cli_evaluation_wait, NULL },
		{ "cancel", "stop another process's run", cli_evaluation_cancel, NULL },
		{ "list", "list runs", cli_evaluation_list, "ls" },
		{ "get", "show a run", cli_evaluation_get, NULL },
		{ "compare", "compare runs item by item, with a gate for CI",
		  cli_evaluation_compare, NULL },
		{ "list-samples", "list a run's items", cli_evaluation_list_samples, NULL },
		{ "get-sample", "show one item", cli_evaluation_get_sample, NULL },
		{ "get-transcript", "print an item's conversation", cli_evaluation_get_transcript,
		  NULL },
		{ "export", "write a run as JSON Lines, CSV, JUnit, Markdown or a tree",
		  cli_evaluation_export, NULL },
		{ "rescore", "score a run's replies again, with corrected targets or rules",
		  cli_evaluation_rescore, NULL },
		{ .name = NULL },
	};

	return cli_dispatch(argc, argv, "evaluation",
			    "Run evaluations, and read those that have run.", verbs);
}
