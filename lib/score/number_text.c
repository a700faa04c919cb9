#include "score/number_text.h"

#include <utf8proc.h>

#include "score/characters.h"

#define SUPERSCRIPTS "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻ⁿ"
#define SUBSCRIPTS "₀₁₂₃₄₅₆₇₈₉"
#define HAN_DIGITS "〇一二三四五六七八九"
#define HAN_SCALES "十百千万萬亿億"
#define HAN_NUMERALS HAN_DIGITS HAN_SCALES "零两兩"
#define HAN_BYTES 3
#define MINUS_SIGN 0x2212

static const char *const spellings[][2] = {
	{ "−", "-" },	      { "－", "-" },	   { "﹣", "-" },	 { "‐", "-" },
	{ "‑", "-" },	      { "‒", "-" },	   { "／", "/" },	 { "⁄", "/" },
	{ "∕", "/" },	      { "＝", "=" },	   { "＋", "+" },	 { "％", "%" },
	{ "＄", "$" },	      { "￥", "¥" },	   { "٫", "." },	 { "٬", "," },
	{ "’", "'" },	      { "π", "\\pi " },	   { "√", "\\sqrt " },	 { "∛", "\\sqrt[3]" },
	{ "∜", "\\sqrt[4]" }, { "×", "\\times " }, { "·", "\\cdot " },	 { "⋅", "\\cdot " },
	{ "÷", "\\div " },    { "±", "\\pm " },	   { "≈", "\\approx " }, { "<sup>", "^{" },
	{ "</sup>", "}" },    { "<sub>", "_{" },   { "</sub>", "}" },	 { "&nbsp;", " " },
};

/* Takes a character of the set. */
static bool take_among(struct span *text, const char *set)
{
	struct span rest = *text;

	if (!rest.len)
		return false;
	character_take(&rest);
	if (!span_find(span_of(set), (struct span){ text->data, text->len - rest.len }))
		return false;
	*text = rest;
	return true;
}

static bool starts_among(struct span text, const char *set)
{
	return take_among(&text, set);
}

/* Takes the characters of the set that come first, and appends their ordinary forms in braces. */
static void add_run(struct buf *out, struct span *text, const char *set)
{
	buf_add_char(out, '{');
	for (struct span rest = *text; take_among(&rest, set); *text = rest) {
		int32_t plain[1];
		int unused = 0;

		utf8proc_decompose_char(character_first(*text), plain, 1,
					UTF8PROC_DECOMPOSE | UTF8PROC_COMPAT, &unused);
		character_add(out, *plain == MINUS_SIGN ? '-' : *plain);
	}
	buf_add_char(out, '}');
}

static void add_raised(struct buf *out, struct span *text)
{
	struct span rest = *text;

	while (take_among(&rest, SUPERSCRIPTS))
		continue;

	bool fraction = take_among(&rest, "/⁄") && starts_among(rest, SUBSCRIPTS);

	buf_add_text(out, fraction ? "\\frac" : "^");
	add_run(out, text, SUPERSCRIPTS);
	if (fraction) {
		*text = rest;
		add_run(out, text, SUBSCRIPTS);
	}
}

/* Unicode decomposes ½ into 1, a fraction slash and 2. */
static void add_vulgar_fraction(struct buf *out, int32_t character)
{
	int32_t parts[4];
	int unused = 0;
	ssize_t count = utf8proc_decompose_char(character, parts, ARRAY_SIZE(parts),
						UTF8PROC_DECOMPOSE | UTF8PROC_COMPAT, &unused);

	buf_format(out, "\\frac{%c}{", parts[0]);
	for (ssize_t i = 2; i < count; i++)
		character_add(out, parts[i]);
	buf_add_char(out, '}');
}

/* Takes a run of numerals, with the 点 of a decimal and the 分之 of a fraction. */
static struct span take_numerals(struct span *text)
{
	struct span run = *text, rest = *text;

	while (take_among(&rest, HAN_NUMERALS)) {
		*text = rest;
		if (!take_among(&rest, "点點") && !span_take(&rest, "分之"))
			span_take(&rest, "分の");
	}
	run.len -= text->len;
	return run;
}

/* Single numerals are parts of many words, as in 一个 (a) and 十分 (very), and so are a few pairs.
 */
static bool is_meant_as_number(struct span run, int32_t before, struct span after)
{
	static const int32_t links[] = { '\n',	':',   L'：', L'是', L'为', L'為', L'は',
					 L'于', L'负', '{',   '*',   '=',   ' ' };
	bool linked = false;

	if (starts_among(run, "万萬亿億") || span_starts(run, "千万") || span_starts(run, "一一"))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(links); i++)
		linked = linked || before == links[i];
	return run.len > HAN_BYTES || (linked && (!character_is_unspaced(character_first(after)) ||
						  span_starts(after, "です")));
}

/* 三百二十五 becomes 3百2十5, which is read as any number with such words is. */
static void add_numerals(struct buf *out, struct span run)
{
	bool counted = false;

	while (run.len) {
		struct span one = { run.data, HAN_BYTES };
		const char *digits = HAN_DIGITS "零两兩", *digit = span_find(span_of(digits), one);

		if (digit) {
			buf_add_char(out, "0123456789022"[(digit - digits) / HAN_BYTES]);
		} else if (starts_among(one, "点點")) {
			buf_add_char(out, '.');
		} else {
			if (starts_among(one, "十百千") && !counted)
				buf_add_char(out, '1');
			buf_add(out, one.data, one.len);
		}
		counted = digit && !span_starts(one, "零");
		run = span_after(run, HAN_BYTES);
	}
}

static bool add_spelling(struct buf *out, struct span *text)
{
	for (size_t i = 0; i < ARRAY_SIZE(spellings); i++) {
		if (*text->data == *spellings[i][0] && span_take(text, spellings[i][0])) {
			buf_add_text(out, spellings[i][1]);
			return true;
		}
	}
	return false;
}

/* Takes one character, or a few that go together, and appends their plain form. */
static void add_next(struct buf *out, const struct number_text *text, struct span *rest)
{
	int32_t character = character_first(*rest);

	if ((character >= 0x80 || character == '<' || character == '&') && add_spelling(out, rest))
		return;
	if (character < 0x80) {
		buf_add_char(out, (char)character_take(rest));
		return;
	}

	int32_t before =
		character_last((struct span){ text->source.data, text->source.len - rest->len });

	if (starts_among(*rest, SUPERSCRIPTS)) {
		add_raised(out, rest);
	} else if (starts_among(*rest, SUBSCRIPTS)) {
		buf_add_char(out, '_');
		add_run(out, rest, SUBSCRIPTS);
	} else if (take_among(rest, "¼½¾⅐⅑⅒⅓⅔⅕⅖⅗⅘⅙⅚⅛⅜⅝⅞")) {
		add_vulgar_fraction(out, character);
	} else if (before >= L'０' && before <= L'９' && take_among(rest, "，．")) {
		/* After ASCII digits these are only punctuation. */
		buf_add_text(out, character == L'．' ? "." : "\\,");
	} else if (text->numerals && starts_among(*rest, HAN_NUMERALS)) {
		struct span run = take_numerals(rest);

		if (is_meant_as_number(run, before, *rest))
			add_numerals(out, run);
		else
			buf_add(out, run.data, run.len);
	} else {
		int digit = character_digit(character_take(rest));

		character_add(out, digit < 0 ? character : '0' + digit);
	}
}

void number_text_make(struct number_text *text)
{
	buf_truncate(&text->plain, 0);
	for (struct span rest = text->source; rest.len;)
		add_next(&text->plain, text, &rest);
}

struct span number_text_source(const struct number_text *text, struct span part)
{
	size_t from = (size_t)(part.data - text->plain.data);
	struct span rest = text->source, start = rest;
	struct buf again = BUF_INIT;

	while (rest.len && again.len < from + part.len) {
		if (again.len <= from)
			start = rest;
		add_next(&again, text, &rest);
	}
	buf_release(&again);
	return (struct span){ start.data, start.len - rest.len };
}
