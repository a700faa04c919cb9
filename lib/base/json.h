#ifndef BASE_JSON_H
#define BASE_JSON_H
/*
 * JSON values are libjq's `jv`, read and written here because libjq's own parser and printer
 * lose data: they round integers above 2^53, turn 1.10 into 1.1, reject half a surrogate pair
 * and replace invalid UTF-8 without a word.
 *
 * A number that a double would not give back digit for digit is kept as it was written, inside
 * a marked string. So ask json_kind(), never jv_get_kind(), what a value is.
 *
 * An absent value is jv_invalid(), which every function here accepts and which needs no freeing.
 */
#include <jv.h>

#include "base/error.h"
#include "base/text.h"

/*
 * Ownership, throughout assay: a function borrows a `jv` argument, and its caller owns a `jv` that
 * it returns or stores through a pointer. A signature marks each exception with one of these types.
 * libjq's own jv_* functions differ: nearly all take over their arguments.
 */
typedef jv owned_jv;	/* an argument that the function takes over, also when it fails */
typedef jv borrowed_jv; /* a result that is valid as long as what it came from; never free it */

jv_kind json_kind(jv value);
/* "a list", "text", "a float" and so on, for messages. */
const char *json_kind_name(jv value);
/* Neither absent nor null. */
bool json_given(jv value);
bool json_is_true(jv value);
bool json_is_false(jv value);
bool json_is_text(jv value);
bool json_is_list(jv value);
bool json_is_object(jv value);
/* A number written without a fraction or an exponent, however long. */
bool json_is_integer(jv value);
/* The members of a list or an object; 0 for anything else. */
int json_length(jv value);
/* Equal as values: key order and the spelling of a float do not count, and absent is null. */
bool json_equal(jv a, jv b);
/* Whether the list has an element that is equal to the value. */
bool json_contains(jv list, jv value);

/* A member or an element; absent if there is none. */
borrowed_jv json_get(jv object, const char *key);
borrowed_jv json_get_by(jv object, jv key);
borrowed_jv json_at(jv list, int index);
/* Whether the object has that member, and it is not null. */
bool json_has(jv object, const char *key);
/* Whether the object's member is that text. */
bool json_has_text(jv object, const char *key, const char *text);
/* The text of a string; NULL, or an empty span, for anything else. */
const char *json_text(jv value);
struct span json_span(jv value);
/* The member's text, or the fallback if it is no string. */
const char *json_get_text(jv object, const char *key, const char *fallback);
/* The member as a whole number from 0 to 2^53, or -1. */
int64_t json_get_count(jv object, const char *key);
/* The value of a number; NAN for anything else. */
double json_number(jv value);

/* These make a new value. Invalid UTF-8 becomes U+FFFD. */
jv json_from_span(struct span text);
jv json_key(struct span text);	     /* cached, for a text that comes often */
jv json_from_text(const char *text); /* null for NULL */
jv json_from_count(int64_t count);
jv json_from_number(double number); /* null unless finite */
/* The number that `literal` spells in JSON's grammar; absent if it spells none. */
jv json_from_literal(struct span literal);
/* The number, null, true or false that `word` spells; absent if it spells none. */
jv json_from_word(struct span word);
/* A string, number or boolean as the text it was written with; absent for anything else. */
jv json_scalar_text(jv value);
/* A copy of the value, or null if it is absent. */
jv json_or_null(jv value);
/* A copy of a list; a list of one for another value; an empty list for null or absent. */
jv json_as_list(jv value);
/* A copy of an object; an empty object for anything else. */
jv json_as_object(jv value);
/* The buffer's text. Releases the buffer. */
jv json_take_buf(struct buf *text);
/* The object's keys, sorted by their bytes. */
jv json_sorted_keys(jv object);
/* A new object with those of the NULL-terminated keys that `object` has. */
jv json_pick(jv object, const char *const *keys);
#define JSON_PICK(object, ...) json_pick(object, (const char *[]){ __VA_ARGS__, NULL })
/* A copy of the object, with one member set as by json_set. */
jv json_with(jv object, const char *key, owned_jv value);

struct json_member {
	const char *key;
	owned_jv value;
};

/* A new object, as in JSON_OBJECT({ "id", id }, { "name", name }). Absent values are left out. */
#define JSON_OBJECT(...) json_from_members((struct json_member[]){ __VA_ARGS__, { .key = NULL } })
jv json_from_members(const struct json_member *members);
/* A new list of strings, as in JSON_TEXTS("git", "push"). */
#define JSON_TEXTS(...) json_from_texts((const char *[]){ __VA_ARGS__, NULL })
jv json_from_texts(const char *const *texts);

/* Puts the value in *object. An absent value removes the key. */
void json_set(jv *object, const char *key, owned_jv value);
/* Adds the value to *list. */
void json_append(jv *list, owned_jv value);
/* Frees what *slot holds, and stores the value there. */
void json_replace(jv *slot, owned_jv value);

/* Ends a function that builds a value: stores it in *out if `result` is not negative, and else
 * frees it. Returns `result`. */
int json_return(jv *out, owned_jv value, int result);

/* Loops over members, which must not be freed. They do nothing if the value is of another kind. */
#define json_each(list, i, element) for (int(i) = 0; json_next_element(&(element), list, i); (i)++)
#define json_each_member(object, key, value)                                                       \
	for (int cursor_##key = -1; json_next_member(&(key), &(value), object, &cursor_##key);)
bool json_next_element(borrowed_jv *element, jv list, int index);
bool json_next_member(borrowed_jv *key, borrowed_jv *value, jv object, int *cursor);

enum json_parse_flag {
	JSON_REPAIR = 1,   /* replace invalid UTF-8 instead of refusing it: for replies */
	JSON_FOR_JQ = 2,   /* numbers as doubles, but integers beyond 2^53 as strings */
	JSON_ENVELOPE = 4, /* allow for the levels that a record wraps around a row */
	/* Python and duckdb write these: NaN, a missing value, as null; Infinity as text. */
	JSON_NON_NUMBERS = 8,
	/* For what a stored run may hold: read it past MAX_CONTAINERS if there is memory enough.
	 * JSON_ENVELOPE implies this. */
	JSON_STORED = 16,
};

/* Parses exactly one value. Half a surrogate pair becomes U+FFFD. */
int json_parse(jv *out, struct span text, unsigned flags, struct error *err);

enum json_style {
	JSON_COMPACT,
	JSON_PRETTY,
	JSON_CANONICAL, /* compact, keys sorted. Stored digests rest on it: it must never change. */
};

/* Appends the value. No control character, C1 included, is left unescaped. */
void json_print(struct buf *out, jv value, enum json_style style);
/* The printed value, as a string. */
jv json_printed(jv value, enum json_style style);
/* The value, cut to about 60 columns, for a message. */
struct excerpt json_excerpt(jv value);
/* The same; of two texts, from a little before where they part. */
struct excerpt json_excerpt_beside(jv value, jv other);
/* Appends "\n  PATH: was OLD, now NEW" for each difference, up to a handful. */
void json_describe_changes(struct buf *out, const char *path, jv before, jv after);

/* For json_print: how a number was written, or NULL if it is an ordinary double. */
const char *json_literal(jv value);
#endif
