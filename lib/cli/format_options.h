#ifndef CLI_FORMAT_OPTIONS_H
#define CLI_FORMAT_OPTIONS_H
#include "cli/options.h"

#define CLI_FORMAT_KEY(type, member, name, value, help, ...)                                       \
	{                                                                                          \
		CLI_OPTION(name, CLI_MEMBER, type, member, value, help), .field = { __VA_ARGS__ }  \
	}

/* Entries for the keys that say how a text file is read, which go to the jv `member` of `type`. */
#define CLI_FORMAT_OPTIONS(type, member)                                                           \
	{ CLI_OPTION("encoding", CLI_MEMBER, type, member, "ENCODING",                             \
		     "if the file is not UTF-8"),                                                  \
	  .field.key = "encoding", .heading = "Reading a text file" },                             \
		CLI_FORMAT_KEY(type, member, "column", "COLUMN",                                   \
			       "name the next column of a file without a header",                  \
			       .key = "columns", .kind = FIELD_TEXTS),                             \
		CLI_FORMAT_KEY(type, member, "delimiter", "CHAR", "what separates the cells",      \
			       .key = "delimiter"),                                                \
		CLI_FORMAT_KEY(type, member, "header-line", "N",                                   \
			       "the line with the columns' names", .key = "header_line",           \
			       .kind = FIELD_INTEGER, .min = 1, .max = 1e6),                       \
		CLI_FORMAT_KEY(type, member, "no-quotes", NULL, "quote marks are plain text",      \
			       .key = "quoted")

/* Where the hint names a key of a file for which the table has an option, adds that option. */
void cli_hint_options(const struct cli_option *options, struct error *err);
#endif
