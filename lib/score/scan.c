#include "score/scan.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

int first_byte(struct span text)
{
	return text.len ? (uint8_t)*text.data : '\n';
}

int last_byte(struct span text, size_t back)
{
	return text.len > back ? (uint8_t)text.data[text.len - 1 - back] : '\n';
}

bool byte_among(int byte, const char *among)
{
	return byte && strchr(among, byte);
}

bool is_ascii(struct span text)
{
	while (text.len && (uint8_t)text.data[text.len - 1] < 0x80)
		text.len--;
	return !text.len;
}

void take_bytes(struct span *text, const char *among)
{
	while (text->len && byte_among(*text->data, among))
		*text = span_after(*text, 1);
}

void drop_bytes(struct span *text, const char *among)
{
	while (text->len && byte_among(last_byte(*text, 0), among))
		text->len--;
}

bool take_any(struct span *text, const char *const *words)
{
	for (; text->len && *words; words++) {
		if ((**words | ' ') == (*text->data | ' ') && span_take(text, *words))
			return true;
	}
	return false;
}

bool drop_ending(struct span *text, const char *ending)
{
	size_t len = strlen(ending);
	bool found =
		text->len >= len && strncasecmp(text->data + text->len - len, ending, len) == 0;

	text->len -= found ? len : 0;
	return found;
}

bool drop_any(struct span *text, const char *const *endings)
{
	for (; *endings; endings++) {
		if (drop_ending(text, *endings))
			return true;
	}
	return false;
}

bool drop_word(struct span *text, const char *const *words)
{
	for (; *words; words++) {
		struct span rest = *text;

		if (drop_ending(&rest, *words) &&
		    !(isalpha((uint8_t) * *words) && isalpha(last_byte(rest, 0)))) {
			*text = rest;
			return true;
		}
	}
	return false;
}
