#include "base/util.h"

#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static void (*out_of_memory_handler)(void);

void out_of_memory_set_handler(void (*handler)(void))
{
	out_of_memory_handler = handler;
}

_Noreturn void out_of_memory(void)
{
	if (out_of_memory_handler)
		out_of_memory_handler();
	abort();
}

static void *checked(void *memory)
{
	if (!memory)
		out_of_memory();
	return memory;
}

void *xalloc(size_t size)
{
	return checked(calloc(1, size ? size : 1));
}

bool memory_is_available(size_t size)
{
	void *volatile memory = malloc(size);
	bool is_available = memory;

	free(memory);
	return is_available;
}

void *xrealloc(void *old, size_t size)
{
	return checked(realloc(old, size ? size : 1));
}

char *xstrdup(const char *text)
{
	return checked(strdup(text));
}

char *xformat(const char *format, ...)
{
	char *text;
	va_list args;

	va_start(args, format);
	if (vasprintf(&text, format, args) < 0)
		out_of_memory();
	va_end(args);
	return text;
}

void *xgrow(void *array, size_t *capacity, size_t index, size_t element_size)
{
	if (index < *capacity)
		return array;

	size_t wanted = index + index / 2 + 16;
	char *grown = xrealloc(array, wanted * element_size);

	memset(grown + *capacity * element_size, 0, (wanted - *capacity) * element_size);
	*capacity = wanted;
	return grown;
}

void process_prepare(void)
{
	signal(SIGCHLD, SIG_DFL);
	/* Open stdin for writing and the others for reading, so that using them still fails. */
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
		if (fcntl(fd, F_GETFD) < 0)
			open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY);
	}
}

double clock_seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

const char *env_value(const char *name)
{
	const char *value = getenv(name);

	return value && *value ? value : NULL;
}
