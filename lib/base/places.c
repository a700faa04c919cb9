#include "base/places.h"

#include <libgen.h>
#include <pwd.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/writer.h"

/* The directory `levels` above the running program, with `name` after it. */
static char *above_program(int levels, const char *name)
{
	char *program = realpath("/proc/self/exe", NULL), *directory = program;

	while (levels--)
		directory = dirname(directory); /* "." for NULL */

	char *path = path_join(directory, name);

	free(program);
	return path;
}

char *place_beside_program(const char *name)
{
	return above_program(1, name);
}

char *place_in_share(const char *name)
{
	char *inside = path_join("share/assay", name), *path = above_program(2, inside);

	free(inside);
	return path;
}

char *place_cache_root(void)
{
	const char *home = env_value("HOME");

	if (env_value("ASSAY_CACHE"))
		return xstrdup(env_value("ASSAY_CACHE"));
	if (env_value("XDG_CACHE_HOME"))
		return path_join(env_value("XDG_CACHE_HOME"), "assay");
	if (!home) {
		const struct passwd *user = getpwuid(getuid());

		home = user ? user->pw_dir : "/";
	}
	return path_join(home, ".cache/assay");
}

int place_in_cache(char **out, const char *name, struct error *err)
{
	char *root = place_cache_root(), *path = path_join(root, name);
	char *tag = path_join(path, PLACE_CACHE_TAG);
	int result = 0;

	if (!file_exists(tag) &&
	    (directory_make(path, err) < 0 ||
	     writer_save(tag, span_of("Signature: 8a477f597d28d172789f06886806bc55\n"), false,
			 err) < 0)) {
		result = error_hint(err, "set ASSAY_CACHE to a directory that you can write to");
		free(path);
	} else {
		*out = path;
	}
	free(tag);
	free(root);
	return result;
}

int place_in_cache_folder(char **out, const char *folder, const char *name, struct error *err)
{
	char *directory;

	if (place_in_cache(&directory, folder, err) < 0)
		return -1;
	*out = path_join(directory, name);
	free(directory);
	return 0;
}
