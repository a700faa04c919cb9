#include "cli/pipe.h"

#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "base/spool.h"
#include "cli/message.h"

struct stream *cli_input(void)
{
	if (isatty(STDIN_FILENO))
		cli_note("reading JSON Lines from the terminal; Ctrl-D ends them, and --help says "
			 "more");
	return stream_of_stdin();
}

int cli_emit(struct stream *records, struct error *err)
{
	struct writer *out = writer_new(STDOUT_FILENO, "stdout");
	struct spool *spool = NULL;
	int got = spool_new(&spool, err);
	jv record;

	while (got == 0 && (got = stream_next(&record, records, err)) > 0) {
		got = spool_append(spool, record, err);
		jv_free(record);
	}
	if (got == 0 && (spool_write(spool, out, err) < 0 || writer_flush(out, err) < 0))
		got = -1;
	spool_free(spool);
	writer_free(out);
	return got;
}

bool cli_is_stdout(const char *output)
{
	return !output || strcmp(output, "-") == 0;
}

int cli_check_output_name(const char *output, const char *format, struct error *err)
{
	static const char *const binary[] = {
		".7z",	    ".arrow",  ".avro", ".bz2", ".db",	".docx",   ".duckdb",
		".feather", ".gz",     ".h5",	".jpg", ".ods", ".orc",	   ".parquet",
		".pdf",	    ".pickle", ".pkl",	".png", ".pq",	".sqlite", ".tar",
		".tgz",	    ".xls",    ".xlsx", ".xz",	".zip", ".zst"
	};
	const char *ending = output ? strrchr(output, '.') : NULL;

	for (size_t i = 0; ending && i < ARRAY_SIZE(binary); i++) {
		if (strcasecmp(ending, binary[i]) != 0)
			continue;
		error_format(err, "'%s' would hold %s, since assay writes no %s files", output,
			     format, ending);
		return error_hint(err, "choose another name, and convert the result; for Parquet: "
				       "duckdb -c \"COPY "
				       "(FROM 'run.jsonl') TO 'run.parquet'\"");
	}
	return 0;
}

int cli_output(struct writer **out, const char *output, struct error *err)
{
	if (!cli_is_stdout(output))
		return writer_create(out, output, err);
	*out = writer_new(STDOUT_FILENO, "stdout");
	return 0;
}
