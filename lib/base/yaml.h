#ifndef BASE_YAML_H
#define BASE_YAML_H
#include "base/json.h"

/*
 * A YAML file as a JSON value. An unquoted scalar is null, a boolean or a number only where JSON
 * would say so, or where it is empty or `~`. All else keeps its characters: `no`, `010` and
 * `12:30` are text.
 */
struct document {
	jv value;
	jv lines; /* "dataset.rows.3" to its line, for the upper levels */
	char *name;
};

/* `name` is for messages. On success the caller releases *out. */
int yaml_parse(struct document *out, struct span text, const char *name, struct error *err);
int yaml_load(struct document *out, const char *path, const char *name, struct error *err);
/* Parses a file that was written for Python, whose readers take `True`, `no`, `Null` and the like
 * for booleans and null. */
int yaml_parse_python(struct document *out, struct span text, const char *name, struct error *err);
/* The line of a dotted path, or of the nearest key above it; 0 if there is none. */
int document_line(const struct document *document, const char *path);
/* Puts the file's name and that line before the error's message. Always -1. */
int document_blame(const struct document *document, const char *path, struct error *err);
/* A zeroed document may be released too. */
void document_release(struct document *document);
#endif
