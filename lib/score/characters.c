#include "score/characters.h"
#include "score/scan.h"

#include <ctype.h>
#include <stdlib.h>
#include <utf8proc.h>

/* utf8proc sorts a run of marks in quadratic time. No language has more than this in a row. */
#define MOST_MARKS 30
#define ZERO_WIDTH_JOINER 0x200D
#define BLACK_FLAG 0x1F3F4

int32_t character_take(struct span *text)
{
	int32_t character;
	ssize_t len = utf8proc_iterate((const uint8_t *)text->data, (ssize_t)text->len, &character);

	*text = span_after(*text, len > 0 ? (size_t)len : 1);
	return len > 0 ? character : 0xFFFD;
}

int32_t character_first(struct span text)
{
	if (!text.len)
		return '\n';
	return (uint8_t)*text.data < 0x80 ? *text.data : character_take(&text);
}

int32_t character_last(struct span text)
{
	size_t start = text.len - (text.len > 0);

	while (start && text.len - start < 4 && ((uint8_t)text.data[start] & 0xC0) == 0x80)
		start--;
	return character_first(span_after(text, start));
}

bool text_has_character(struct span text, bool (*test)(int32_t), bool wanted)
{
	while (text.len) {
		if (test(character_take(&text)) == wanted)
			return true;
	}
	return false;
}

void character_add(struct buf *out, int32_t character)
{
	uint8_t bytes[4];

	buf_add(out, bytes, (size_t)utf8proc_encode_char(character, bytes));
}

bool character_is_space(int32_t character)
{
	utf8proc_category_t category = utf8proc_category(character);

	return (character >= '\t' && character <= '\r') || character == 0x85 ||
	       (category >= UTF8PROC_CATEGORY_ZS && category <= UTF8PROC_CATEGORY_ZP);
}

bool character_is_mark(int32_t character)
{
	utf8proc_category_t category = utf8proc_category(character);

	return category >= UTF8PROC_CATEGORY_MN && category <= UTF8PROC_CATEGORY_ME;
}

bool character_is_unspaced(int32_t character)
{
	static const int32_t blocks[][2] = {
		{ 0x0E00, 0x109F },   /* Thai, Lao, Tibetan, Myanmar */
		{ 0x1780, 0x17FF },   /* Khmer */
		{ 0x1950, 0x1AAF },   /* Tai Le, New Tai Lue, Buginese, Tai Tham */
		{ 0x1B00, 0x1B7F },   /* Balinese */
		{ 0x2E80, 0x2FDF },   /* Han radicals */
		{ 0x3005, 0x3007 },   /* Han's repeat and zero */
		{ 0x3040, 0x312F },   /* kana, Bopomofo */
		{ 0x31A0, 0x31FF },   /* more of both */
		{ 0x3400, 0xA4CF },   /* Han, Yi */
		{ 0xA980, 0xA9FF },   /* Javanese, Myanmar */
		{ 0xAA60, 0xAADF },   /* Myanmar, Tai Viet */
		{ 0xF900, 0xFAFF },   /* Han */
		{ 0xFF66, 0xFF9F },   /* half-width kana */
		{ 0x1AFF0, 0x1B16F }, /* old kana */
		{ 0x20000, 0x3FFFF }, /* Han */
	};

	for (size_t i = 0; i < ARRAY_SIZE(blocks) && character >= blocks[i][0]; i++) {
		if (character <= blocks[i][1])
			return true;
	}
	return false;
}

bool character_continues_word(int32_t character)
{
	if (character < 0x80)
		return isalnum(character);

	utf8proc_category_t category = utf8proc_category(character);
	bool hangul = character >= 0xAC00 && character <= 0xD7A3;

	return category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_ND && !hangul &&
	       !character_is_unspaced(character);
}

/* Unicode keeps each script's digits together, from 0 to 9. */
int character_digit(int32_t character)
{
	int below = -1;

	while (utf8proc_category(character - below - 1) == UTF8PROC_CATEGORY_ND)
		below++;
	return below % 10;
}

void text_add_mapped(struct buf *out, struct span text, unsigned options)
{
	while (text.len) {
		struct span piece = text;
		uint8_t *mapped = NULL;

		for (int marks = 0; text.len && marks < MOST_MARKS;) {
			int32_t character = character_take(&text);

			/* Two half-width sound marks are letters until they are decomposed. */
			marks = character_is_mark(character) || (character | 1) == 0xFF9F
					? marks + 1
					: 0;
		}

		ssize_t len =
			utf8proc_map((const uint8_t *)piece.data, (ssize_t)(piece.len - text.len),
				     &mapped, (utf8proc_option_t)(options | UTF8PROC_STABLE));

		buf_add(out, mapped, len > 0 ? (size_t)len : 0);
		free(mapped);
	}
}

static bool is_invisible(int32_t character)
{
	return utf8proc_get_property(character)->ignorable;
}

/* A joiner between two emoji, and the tags after a black flag, make another picture. */
static bool changes_picture(int32_t last_shown, int32_t character, struct span rest)
{
	if (character == ZERO_WIDTH_JOINER)
		return last_shown >= 0x2600 && !character_continues_word(last_shown) &&
		       utf8proc_category(character_first(rest)) == UTF8PROC_CATEGORY_SO;
	return last_shown == BLACK_FLAG && character >= 0xE0020 && character <= 0xE007F;
}

struct span text_visible(struct buf *room, struct span text)
{
	struct buf kept = BUF_INIT;
	int32_t last_shown = 0;

	if (is_ascii(text))
		return text;
	while (text.len) {
		int32_t character = character_take(&text);

		if (utf8proc_category(character) == UTF8PROC_CATEGORY_ZS)
			character = ' ';
		if (!is_invisible(character))
			last_shown = character;
		else if (!changes_picture(last_shown, character, text))
			continue;
		character_add(&kept, character);
	}
	buf_truncate(room, 0);
	text_add_mapped(room, span_of_buf(&kept), UTF8PROC_COMPOSE);
	buf_release(&kept);
	return span_of_buf(room);
}

bool pattern_names_invisible(struct span source)
{
	static const char *const escapes[] = { "\\x",  "\\o{", "\\N{",	 "{C}", "{Cf",
					       "{M}",  "{Mn",  "{Z}",	 "{Zs", "\\pC",
					       "\\pM", "\\pZ", ":ascii:" };
	struct buf room = BUF_INIT;
	/* A range of characters may not survive being composed. */
	bool names = text_has_character(source, is_invisible, true) ||
		     (span_find(source, span_of("[")) &&
		      !span_equal(text_visible(&room, source), source));

	buf_release(&room);
	for (size_t i = 0; !names && i < ARRAY_SIZE(escapes); i++)
		names = span_find(source, span_of(escapes[i])) != NULL;
	return names;
}
