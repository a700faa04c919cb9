#ifndef BASE_LAZY_LOAD_H
#define BASE_LAZY_LOAD_H
#include "base/error.h"

/*
 * A library that brings dozens of others with it is loaded when it is first needed, since that
 * takes longer than most commands do. Its functions are listed once, as in
 *     #define FUNCTIONS(each) each(one) each(other)
 * and from that list come a struct of pointers, and the names that fill it:
 *     struct { FUNCTIONS(LAZY_POINTER) } table;
 *     lazy_load(&table, "libx.so.1", (const char *[]){ FUNCTIONS(LAZY_NAME) NULL }, err);
 */
#define LAZY_POINTER(name) __typeof__(name) *(name);
#define LAZY_NAME(name) #name,

int lazy_load(void *table, const char *library, const char *const *names, struct error *err);
#endif
