#ifndef CLI_PIPE_H
#define CLI_PIPE_H
#include "base/stream.h"
#include "base/writer.h"

/* A stage's standard input. On a terminal it says what it is waiting for. */
struct stream *cli_input(void);
/* Writes a stage's records to stdout: all of them or, if one is refused, none. That way no later
 * stage makes a call for a run that is refused. */
int cli_emit(struct stream *records, struct error *err);

/* Whether the value of an --output FILE means stdout, as NULL and "-" do. */
bool cli_is_stdout(const char *output);
/* Opens the value of an --output FILE for writing. writer_commit finishes it. */
int cli_output(struct writer **out, const char *output, struct error *err);
/* Fails if the name, which may be NULL, promises a binary format in place of the text `format`. */
int cli_check_output_name(const char *output, const char *format, struct error *err);
#endif
