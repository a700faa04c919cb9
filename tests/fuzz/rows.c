/* A file of rows. The first byte picks the ending of its name. */
#include <sys/mman.h>
#include <unistd.h>

#include "data/format.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char *const names[] = { "f.csv", "f.tsv", "f.json", "f.yaml" };
	struct stream *rows;
	struct error err;
	jv row;

	/* Parquet is read by another program. */
	if (!size || span_starts(input_of(data + 1, size - 1), "PAR1"))
		return 0;

	int fd = memfd_create("rows", MFD_CLOEXEC);

	REQUIRE(fd >= 0 && pwrite(fd, data + 1, size - 1, 0) == (ssize_t)size - 1);
	if (format_open(&rows, fd, names[data[0] % ARRAY_SIZE(names)],
			(struct row_reading){ .block = jv_invalid() }, &err) < 0)
		return 0;
	while (stream_next(&row, rows, &err) > 0) {
		REQUIRE(jv_is_valid(row));
		jv_free(row);
	}
	stream_free(rows);
	return 0;
}
