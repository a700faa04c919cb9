#include "base/lazy_load.h"

#include <dlfcn.h>
#include <string.h>

int lazy_load(void *table, const char *library, const char *const *names, struct error *err)
{
	void *loaded = dlopen(library, RTLD_LAZY), *function = loaded;

	for (size_t i = 0; function && names[i]; i++) {
		function = dlsym(loaded, names[i]);
		memcpy((char *)table + i * sizeof(function), &function, sizeof(function));
	}
	return function ? 0 : error_set(err, "%s", dlerror());
}
