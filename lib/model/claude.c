#include "model/claude.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

/* Whether a number of one digit starts here. A longer one is a date. */
static bool is_version_digit(const char *text)
{
	return isdigit((unsigned char)text[0]) && !isdigit((unsigned char)text[1]);
}

/* In tenths: 41 for claude-opus-4-1 and claude-opus-4.1, 35 for claude-3-5-haiku. 0 if none. */
static int version_of(const char *name)
{
	name += strcspn(name, "0123456789");
	if (!is_version_digit(name) || name[-1] != '-')
		return 0;
	if ((name[1] == '-' || name[1] == '.') && is_version_digit(name + 2))
		return 10 * (name[0] - '0') + name[2] - '0';
	return 10 * (name[0] - '0');
}

struct claude claude_by_name(const char *name)
{
	name = strcasestr(name, "claude-");

	int version = name ? version_of(name) : 0;
	struct claude claude = {
		.max_tokens = INFINITY,
		.thinks_by_default = version >= 50 || (name && strcasestr(name, "mythos")),
	};

	if (version >= 46)
		claude.max_tokens = 128000;
	else if (version >= 37)
		claude.max_tokens = version < 45 && strcasestr(name, "opus") ? 32000 : 64000;
	else if (version)
		claude.max_tokens = version >= 35 ? 8192 : 4096;
	return claude;
}
