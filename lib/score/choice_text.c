#include "score/choice_text.h"

#include <utf8proc.h>

#include "score/characters.h"
#include "score/choice_words.h"
#include "score/scan.h"
#include "score/words.h"

/* A word's kind is the bit of the Latin letter that it stands for. */
static const struct word_list letter_lists[] = {
	{ 1 << 0, "А|Α|أ|ا|الف|א|ए|क|অ|এ|ক|ก|甲" },
	{ 1 << 1, "Б|б|Β|ب|ב|बी|ख|ব|বি|খ|ข|乙" },
	{ 1 << 2, "С|Γ|ج|ג|सी|ग|ড|সি|গ|ค|丙" },
	{ 1 << 3, "Г|Δ|د|ד|डी|घ|ঢ|ডি|ঘ|ง|丁" },
	{ 0 },
};
static struct vocabulary letters = { .lists = letter_lists };

static bool is_letter(int32_t character)
{
	utf8proc_category_t category = utf8proc_category(character);

	return category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_ME;
}

/* Most of these letters are words too. One stands for an option only if no other word follows it,
 * or if it is a capital in the middle of a sentence. */
static bool stands_alone(struct span before, int32_t letter, struct span after)
{
	int32_t last = character_last(before);

	if (is_letter(character_first(after)) || character_continues_word(character_first(after)))
		return false;
	if (is_letter(last) && (character_continues_word(last) || letter < L'丁'))
		return false;
	if (!span_take(&after, " ") && !span_take(&after, "."))
		return true;
	if (!is_letter(character_first(after)) || choice_starts(after, WORD_IS | WORD_OR))
		return true;
	before.len -= last == ' ';
	return utf8proc_isupper(letter) && utf8proc_islower(character_last(before));
}

/* Takes a letter of another script that stands for an option, and returns the Latin one; or 0. */
static int take_foreign_letter(struct span all, struct span *text, int ve)
{
	struct span rest = *text;
	unsigned kind = words_take(&rest, &letters, ~0U);
	int letter = 'A';

	for (; kind > 1; kind /= 2)
		letter++;
	if (!kind && !(letter = span_take(&rest, "В") ? ve : 0))
		return 0;
	if (!stands_alone((struct span){ all.data, all.len - text->len }, character_first(*text),
			  rest))
		return 0;
	*text = rest;
	return letter;
}

/* The Cyrillic В looks like B, but is the third option where Б or Г is one too. */
static int meaning_of_ve(struct span text)
{
	for (struct span rest = text; rest.len;) {
		if ((span_starts(rest, "Б") || span_starts(rest, "Г")) &&
		    take_foreign_letter(text, &rest, 0))
			return 'C';
		character_take(&rest);
	}
	return 'B';
}

static void add_plain(struct buf *out, int32_t character)
{
	static const int32_t alike[][2] = {
		{ L'।', '.' },	{ L'۔', '.' },	{ L'【', '[' }, { L'】', ']' }, { L'「', '"' },
		{ L'」', '"' }, { L'『', '"' }, { L'』', '"' }, { L'«', '"' },	{ L'»', '"' },
		{ L'“', '"' },	{ L'”', '"' },	{ L'„', '"' },	{ L'‘', '\'' }, { L'’', '\'' },
		{ L'〔', '[' }, { L'〕', ']' }, { L'؟', '?' },	{ L'İ', 'i' }
	};

	for (size_t i = 0; i < ARRAY_SIZE(alike); i++)
		character = character == alike[i][0] ? alike[i][1] : character;
	/* Letters in black circles and squares have no decomposition. */
	if (character >= 0x1F150 && character <= 0x1F189 && (character - 0x1F150) % 32 < 26)
		character = 'A' + (character - 0x1F150) % 32;
	character_add(out, character < 0x80 ? character : utf8proc_tolower(character));
}

struct span choice_text(struct buf *room, struct span text)
{
	struct buf mapped = BUF_INIT;

	if (is_ascii(text))
		return text;
	text_add_mapped(&mapped, text, UTF8PROC_COMPOSE | UTF8PROC_COMPAT);
	text = span_of_buf(&mapped);

	int ve = meaning_of_ve(text);

	for (struct span rest = text; rest.len;) {
		int letter;

		if ((uint8_t)*rest.data < 0x80)
			buf_add_char(room, (char)character_take(&rest));
		else if ((letter = take_foreign_letter(text, &rest, ve)))
			buf_add_char(room, (char)letter);
		else if (span_take(&rest, "。"))
			buf_add_text(room, ". ");
		else
			add_plain(room, character_take(&rest));
	}
	buf_release(&mapped);
	return span_of_buf(room);
}
