#include "spec/git_names.h"

#include <string.h>
#include <strings.h>

#include "base/file.h"

#define ATTRIBUTES ".gitattributes"
/* git's own limits on that file. */
#define ATTRIBUTES_BYTES ((size_t)100 << 20)
#define ATTRIBUTES_LINE_BYTES 2047

/* macOS skips these characters: U+200C to 200F, 202A to 202E, 206A to 206F, and FEFF. */
static bool is_invisible(const char *text)
{
	static const struct {
		const char *start, *ends;
	} ranges[] = {
		{ "\xe2\x80", "\x8c\x8d\x8e\x8f\xaa\xab\xac\xad\xae" },
		{ "\xe2\x81", "\xaa\xab\xac\xad\xae\xaf" },
		{ "\xef\xbb", "\xbf" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(ranges); i++) {
		if (text_starts(text, ranges[i].start) && text[2] &&
		    strchr(ranges[i].ends, text[2]))
			return true;
	}
	return false;
}

/* Windows ends a name at ':' or '\', drops dots and spaces at its end, and has short forms. */
static bool starts_reserved(const char *part)
{
	static const char *const patterns[] = {
		".git",	    "git~1",	    ".gitmodules",  "gitmod~[1-4]", "gi7eba~[1-9]",
		ATTRIBUTES, "gitatt~[1-4]", "gi7d29~[1-9]", NULL,
	};
	struct buf plain = BUF_INIT;

	while (*part && !strchr(":\\", *part)) {
		if (is_invisible(part))
			part += 3;
		else
			buf_add_char(&plain, *part++);
	}
	while (plain.len && strchr(". ", plain.data[plain.len - 1]))
		buf_truncate(&plain, plain.len - 1);

	bool found = text_fits_any(buf_text(&plain), patterns);

	buf_release(&plain);
	return found;
}

bool git_name_is_reserved(const char *name)
{
	bool found = strcasecmp(name, ATTRIBUTES) != 0 && starts_reserved(name);

	while (!found && (name = strchr(name, '\\')))
		found = starts_reserved(++name);
	return found;
}

static int check_attributes(const char *path, struct error *err)
{
	struct buf text = BUF_INIT;
	int result = file_read(&text, path, ATTRIBUTES_BYTES, err);

	for (size_t at = 0, len = 0; result == 0 && at < text.len; at++) {
		len = text.data[at] == '\n' ? 0 : len + 1;
		if (len > ATTRIBUTES_LINE_BYTES) {
			error_format(err, "'%s' has a line that is past git's limit of %d bytes",
				     path, ATTRIBUTES_LINE_BYTES);
			result = error_hint(err, "shorten that line");
		}
	}
	buf_release(&text);
	return result;
}

int git_name_check(const char *path, struct error *err)
{
	bool is_attributes = strcasecmp(path_name(path), ATTRIBUTES) == 0;

	if (is_attributes ? file_is_directory(path) : git_name_is_reserved(path_name(path))) {
		error_format(err, "git keeps the name of '%s' for itself, and cannot store it",
			     path);
		return error_hint(err, "rename it");
	}
	return is_attributes ? check_attributes(path, err) : 0;
}
