#ifndef CLI_MESSAGE_H
#define CLI_MESSAGE_H
#include "base/json.h"

enum exit_status {
	EXIT_DONE = 0,
	EXIT_CHECK_FAILED = 1,
	EXIT_REFUSED = 2,
	EXIT_INCOMPLETE = 3,
	EXIT_SIGNALLED = 128, /* plus the signal's number */
};

/* Everything here makes its text printable, since it may come from a model or a dataset. */

/* Names the command in messages, and has the library's warnings printed. */
void cli_start(const char *command);
/* Whether --quiet was given: only what is wrong gets said. */
extern bool cli_quiet;

/* These write to stderr. */
void cli_note(const char *message);
void cli_note_format(const char *format, ...) PRINTF_LIKE(1, 2);
void cli_warn(const char *message);
void cli_report(const struct error *err);
/* Reports the error, and returns EXIT_REFUSED. */
int cli_refuse(const struct error *err);
/* Shows a line that the next one, or any message, takes the place of. NULL just clears it. */
void cli_status_line(const char *line);

/* Writes the text to stdout, and releases it. */
int cli_print(struct buf *text, struct error *err);
int cli_print_json(jv value, struct error *err);
#endif
