#include "cli/options.h"
#include "submission/verbs.h"

int main(int argc, char **argv)
{
	static const struct cli_verb verbs[] = {
		{ "new", "make a bundle of each finished run", cli_submission_new, NULL },
		{ "validate", "check bundles", cli_submission_validate, NULL },
		{ .name = NULL },
	};

	return cli_dispatch(argc, argv, "submission", "Hand a result to someone who can check it.",
			    verbs);
}
