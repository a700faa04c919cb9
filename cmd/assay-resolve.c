#include <unistd.h>

#include "cli/groups.h"
#include "cli/pipe.h"
#include "stage/resolve.h"

int main(int argc, char **argv)
{
	static const struct cli_command command = { "resolve", "[NAME] [options] [<rows] >entries",
						    "Pin what is asked for: one entry for each "
						    "task, set member or row with a task_name.",
						    0, 1 };
	static const struct cli_option output_option[] = {
		{ .name = "output",
		  .letter = 'o',
		  .type = CLI_TEXT,
		  .value = "DIR",
		  .help = "use the pins of the run in DIR again" },
		CLI_END,
	};
	static struct evaluation_args args;
	const char *output = NULL;
	const struct cli_group groups[] = {
		{ cli_evaluation_options, &args },
		{ cli_model_options, &args.flags },
		{ output_option, (void *)&output },
		{ cli_repo_option, (void *)&args.repo },
		{ .options = NULL },
	};
	struct stream *entries = NULL;
	struct error err;
	int status = EXIT_DONE;

	if (cli_parse(argc, argv, &command, groups))
		args.name = argv[0];

	struct stream *rows =
		isatty(STDIN_FILENO) ? NULL : stream_of_lines(STDIN_FILENO, "stdin", 0);

	if (evaluation_args_load(&args, &err) < 0 ||
	    resolve_open(&entries, &args, output, rows, &err) < 0 || cli_emit(entries, &err) < 0)
		status = cli_refuse(&err);
	stream_free(entries);
	stream_free(rows);
	evaluation_args_release(&args);
	return status;
}
