#ifndef BASE_UTIL_H
#define BASE_UTIL_H
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define ASSAY_VERSION "0.2.0"

#define ARRAY_SIZE(a) (sizeof(a) / sizeof((a)[0]))
#define PRINTF_LIKE(spec, first) __attribute__((format(printf, spec, first)))

/* The stated limits. Input past one of them is refused by name. */
#define MAX_RECORD_BYTES ((size_t)64 << 20)
#define MAX_YAML_BYTES ((size_t)64 << 20)
#define MAX_YAML_NODES 5000000
#define MAX_CONTAINERS 2000000 /* lists and mappings in one JSON value */
#define MAX_NESTING 128
#define MAX_ITEMS 2000000
#define MAX_IN_FLIGHT 4096
#define MAX_FOLDER_BYTES ((size_t)256 << 20)
#define MAX_FOLDER_FILES 10000

/* Calls the program's handler, which must not allocate. Aborts, as libjq does, if that returns. */
_Noreturn void out_of_memory(void);
void out_of_memory_set_handler(void (*handler)(void));

/* These call out_of_memory in place of failing. xalloc zeroes what it returns. */
void *xalloc(size_t size) __attribute__((returns_nonnull));
void *xrealloc(void *old, size_t size) __attribute__((returns_nonnull));
char *xstrdup(const char *text) __attribute__((returns_nonnull));
char *xformat(const char *format, ...) PRINTF_LIKE(1, 2) __attribute__((returns_nonnull));

/* Whether `size` more bytes could be allocated now. */
bool memory_is_available(size_t size);

/* Returns array, grown with zeroes until it has the element `index`. Updates *capacity. */
void *xgrow(void *array, size_t *capacity, size_t index, size_t element_size)
	__attribute__((returns_nonnull));

/* Resets what the parent process may have left: an ignored SIGCHLD, which hides how children end,
 * and closed standard descriptors, whose numbers would go to other files. */
void process_prepare(void);

/* Seconds since some fixed moment, on a clock that never jumps. */
double clock_seconds(void);

/* The variable's value, or NULL if it is unset or empty. */
const char *env_value(const char *name);
#endif
