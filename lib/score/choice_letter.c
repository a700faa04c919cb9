#include "score/choice_letter.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>
#include <utf8proc.h>

#include "score/characters.h"
#include "score/choice_text.h"
#include "score/choice_words.h"
#include "score/scan.h"

/* Without bounds, a reply that repeats \boxed{ for ever would take quadratic time. */
#define MOST_DECORATIONS 40
#define LONGEST_WORD 64
#define LONGEST_OPTION 300
#define MOST_FILLERS 4

static const char *const openers[] = { " ",	   "\t",     "*",	 "_",	     "`",
				       "$",	   "(",	     "[",	 "{",	     "<b>",
				       "<strong>", "<",	     "\"",	 "'",	     "#",
				       "\\(",	   "\\[",    "\\boxed",	 "\\fbox",   "\\textbf",
				       "\\textit", "\\text", "\\mathbf", "\\mathrm", "\\mathbb",
				       "\\ ",	   "\\,",    NULL };
static const char *const closers[] = { "*",  "_",   "`",   "$",	   ")",		"]", "}", ">",
				       "\"", "\\)", "\\]", "</b>", "</strong>", "'", NULL };

static void skip_all(struct span *text, const char *const *words)
{
	for (int i = 0; i < MOST_DECORATIONS && take_any(text, words); i++)
		continue;
}

void choice_skip_spaces(struct span *text)
{
	static const char *const spaces[] = { " ", "\t", "\r", "*", "_", NULL };

	skip_all(text, spaces);
}

/* A capital after a small letter starts a new word, as in FinalAnswer. */
void choice_skip_word(struct span *text)
{
	int32_t last = character_take(text);

	for (int i = 0; i < LONGEST_WORD && character_continues_word(last); i++) {
		int32_t next = character_first(*text);

		if (!character_continues_word(next) ||
		    (last >= 'a' && last <= 'z' && next == 'A' && span_starts(*text, "Answer")))
			break;
		last = character_take(text);
	}
}

bool choice_ends_sentence(struct span text)
{
	int32_t first = character_first(text);

	return first == '\n' || ((first == '.' || first == '!' || first == '?') &&
				 !character_continues_word(character_first(span_after(text, 1))));
}

static bool is_latin(int32_t character)
{
	return character_continues_word(character) &&
	       (character < 0x250 || (character >> 8) == 0x1E);
}

/* Whether a letter, with `rest` after it, is a word or a part of one: "a square", "I think". */
static bool is_word(int letter, struct span rest)
{
	static const char *const turkish_is[] = { "'dir", "'dır", "'dur", "'tir", NULL };
	static const char *const joiners[] = { "'", "-", ".", NULL };
	int32_t next = character_first(rest);

	if (character_continues_word(next) || span_starts(rest, "++") || next == '#')
		return true;
	if (take_any(&rest, turkish_is))
		return false;
	if (take_any(&rest, joiners))
		return character_first(rest) < 0x80 && isalpha(character_first(rest));
	if (next != ' ' || (isupper(letter) && !strchr("AIOY", letter)))
		return false;
	rest = span_after(rest, 1);
	next = character_first(rest);
	if (!is_latin(next) || (isupper(letter) && !utf8proc_islower(next)))
		return false;
	/* "I" and "a" stand before too many words of English to trust those of other languages. */
	if (letter == 'I' || islower(letter))
		return !choice_starts(rest, WORD_AFTER_LETTER);
	return !choice_starts(rest, WORD_AFTER_LETTER | WORD_AFTER_CAPITAL | WORD_IS |
					    WORD_BECAUSE | WORD_OR | WORD_AND | WORD_IS_WRONG);
}

/* Takes a letter with what decorates it. */
static bool take_letter(struct mention *out, struct span *text, const char *letters)
{
	struct span rest = *text;

	skip_all(&rest, openers);
	if (choice_take_word(&rest, WORD_OPTION))
		skip_all(&rest, openers);

	int32_t letter = character_first(rest);

	if (letter >= 0x80 || !isalpha(letter) || !strchr(letters, toupper(letter)) ||
	    is_word(letter, span_after(rest, 1)))
		return false;
	*text = span_after(rest, 1);
	skip_all(text, closers);
	*out = (struct mention){ .letter = toupper(letter),
				 .enclosed = text->len + 1 < rest.len,
				 .capital = isupper(letter) };
	return true;
}

/* Takes the option's own text, in which "or" and "is wrong" say nothing about the choice. */
static void skip_option_text(struct span *text, int letter, const struct options *options)
{
	static const char *const marks[] = { " ", ".", ",", ":", "-", "(", "*", "\"", NULL };
	struct span own = span_trim(json_span(json_at(options->texts, letter - 'A'))), rest = *text;
	struct buf room = BUF_INIT;

	skip_all(&rest, marks);
	own.len -= own.len && own.data[own.len - 1] == '.';
	if (!own.len || own.len > LONGEST_OPTION || rest.len == text->len)
		return;
	own = choice_text(&room, own);
	if (rest.len >= own.len && strncasecmp(rest.data, own.data, own.len) == 0 &&
	    !character_continues_word(character_first(span_after(rest, own.len)))) {
		*text = span_after(rest, own.len);
		skip_all(text, closers);
	}
	buf_release(&room);
}

/* Whether the rest of the sentence has a word of those kinds. */
static bool sentence_has(struct span text, unsigned kinds)
{
	for (size_t left = text.len;
	     !choice_ends_sentence(text) && left - text.len < LONGEST_OPTION;
	     choice_skip_word(&text)) {
		if (choice_starts(text, kinds))
			return true;
	}
	return false;
}

/* Takes "or", ", and", "(or maybe" and the like. Returns WORD_OR, WORD_AND or 0. */
static unsigned take_joint(struct span *text)
{
	unsigned joint = 0, kinds = WORD_OR | WORD_AND, kind;

	for (int i = 0; i < MOST_FILLERS; i++) {
		struct span next = *text;

		choice_skip_spaces(&next);
		if (!joint)
			span_take(&next, "(");

		/* The E of "B, E" is no Italian "and". */
		bool capital = joint && next.len && isupper((uint8_t)*next.data) &&
			       !character_continues_word(character_first(span_after(next, 1)));

		if (capital || !(kind = choice_take_word(&next, kinds)))
			break;
		joint = (kind | joint) & WORD_OR ? WORD_OR : WORD_AND;
		kinds |= WORD_MAYBE | WORD_FILLER | (joint == WORD_OR ? WORD_IT_IS : 0);
		*text = next;
	}
	return joint;
}

/* Whether a letter after "and" or a comma starts a clause, as in "B, A is wrong". */
static bool starts_clause(struct span joint, struct span rest)
{
	bool pauses = span_starts(joint, ";") || span_starts(joint, ", and");

	choice_skip_spaces(&rest);
	if (sentence_has(rest, WORD_IS_WRONG | WORD_WRONG))
		return true;
	if (choice_starts(rest, WORD_IS))
		return span_starts(joint, ",") || !sentence_has(rest, WORD_CORRECT | WORD_ANSWER);
	return pauses && !choice_ends_sentence(rest) && !strchr(")]", rest.data[-2]);
}

/* Takes a second letter that is offered with the first. `distant`: the first one's text is between.
 */
static bool take_partner(struct span *text, const struct mention *first, bool distant,
			 const struct options *options)
{
	struct span rest = *text;
	struct mention other;
	unsigned joint = take_joint(&rest);

	/* "of" is Dutch for "or". */
	if (distant && (!joint || span_starts(*text, " of ") || span_starts(*text, "of ")))
		return false;
	if (!take_letter(&other, &rest, options->letters) || other.letter == first->letter)
		return false;

	bool dotted = span_starts(rest, ". ") && span_starts(first->after, ". ");

	/* After the first one's text it has to be a label too, unlike the C of "B. Java or C". */
	if (distant && (other.capital != first->capital ||
			!(other.enclosed || dotted || span_starts(rest, " ("))))
		return false;
	if (!joint &&
	    (other.enclosed != first->enclosed || !other.capital || !choice_ends_sentence(rest)))
		return false;
	if (joint == WORD_AND && starts_clause(*text, span_after(rest, dotted)))
		return false;
	*text = rest;
	return true;
}

static bool starts_lone_capital(struct span text)
{
	return text.len && isupper((uint8_t)*text.data) &&
	       !is_word(*text.data, span_after(text, 1));
}

/* Whether other letters are offered with it, as in "A or C" and "(A) red, (C) blue". */
static bool take_partners(struct mention *mention, const struct options *options)
{
	struct span rest = mention->after;
	bool found = take_partner(&rest, mention, false, options);

	if (!found) {
		struct span own = rest;

		skip_option_text(&own, mention->letter, options);
		rest = own.len < rest.len ? own : span_after(rest, span_starts(rest, "."));
	}
	while (!found && !choice_ends_sentence(rest) &&
	       mention->after.len - rest.len < LONGEST_OPTION) {
		/* Other letters, as in "D. Both A and B", are the option's own. */
		if (starts_lone_capital(rest) ||
		    choice_starts(rest, WORD_BECAUSE | WORD_BUT | WORD_NOT | WORD_IF))
			return false;
		if (!(found = take_partner(&rest, mention, true, options)))
			choice_skip_word(&rest);
	}
	if (!found)
		return false;
	for (int i = 0; i < MOST_DECORATIONS && take_partner(&rest, mention, false, options); i++)
		continue;
	mention->after = rest;
	return true;
}

bool mention_read(struct mention *out, struct span text, const struct options *options)
{
	if (!take_letter(out, &text, options->letters))
		return false;
	out->after = text;
	if (take_partners(out, options))
		out->letter = HEDGED;
	else
		skip_option_text(&out->after, out->letter, options);
	return true;
}

/* Takes spaces, and a few words in brackets. */
static void skip_aside(struct span *text)
{
	choice_skip_spaces(text);

	const char *end =
		memchr(text->data, ')', text->len < LONGEST_OPTION ? text->len : LONGEST_OPTION);

	if (span_starts(*text, "(") && end && !memchr(text->data, '\n', (size_t)(end - text->data)))
		*text = span_after(*text, (size_t)(end - text->data) + 1);
	choice_skip_spaces(text);
}

bool mention_is_rejected(const struct mention *mention)
{
	struct span rest = mention->after;

	skip_aside(&rest);
	choice_take_word(&rest, WORD_OPTION);
	choice_skip_spaces(&rest);
	return choice_starts(rest, WORD_IS_WRONG);
}

bool mention_ends_clause(const struct mention *mention)
{
	struct span rest = mention->after;

	skip_aside(&rest);
	span_take(&rest, "dir");
	for (int i = 0; i < 2 && choice_take_word(&rest, WORD_OPTION | WORD_FILLER | WORD_IS); i++)
		choice_skip_spaces(&rest);
	if (span_starts(rest, "?"))
		return false;
	if (span_take(&rest, ",")) {
		choice_skip_spaces(&rest);
		return choice_starts(rest, WORD_BECAUSE | WORD_NOT);
	}
	return choice_ends_sentence(rest) || span_starts(rest, "입니다") ||
	       choice_starts(rest, WORD_BECAUSE);
}

/* What a lone word such as "correct" or "wrong" at the start of the text makes of an option. */
static enum label take_ruling(struct span text)
{
	unsigned kind = choice_take_word(&text, WORD_WRONG | WORD_CORRECT);

	choice_skip_spaces(&text);
	if (!kind ||
	    !(choice_ends_sentence(text) || span_starts(text, ")") || span_starts(text, ",")))
		return LABEL_PLAIN;
	return kind & WORD_WRONG ? LABEL_REJECTED : LABEL_AFFIRMED;
}

/* What the words after a label make of its option. */
static enum label judge_label(struct span text)
{
	bool set_off = false, first_clause = true;

	for (size_t left = text.len;
	     character_first(text) != '\n' && left - text.len < LONGEST_OPTION;
	     choice_skip_word(&text)) {
		int32_t first = character_first(text);
		bool past_label = text.len + 2 < left;

		if (first == ' ' || first == '*')
			continue;
		/* What follows may be about other options. */
		if (starts_lone_capital(text) || choice_starts(text, WORD_BECAUSE | WORD_BUT))
			break;
		if (first_clause && choice_starts(text, WORD_IS_WRONG))
			return LABEL_REJECTED;
		if ((set_off || utf8proc_category(first) == UTF8PROC_CATEGORY_SO) &&
		    take_ruling(text) != LABEL_PLAIN)
			return take_ruling(text);
		set_off = past_label &&
			  (choice_starts(text, WORD_MARK) || first == '(' || first == '.');
		first_clause = first_clause &&
			       !(past_label && (first == ';' || choice_ends_sentence(text)));
	}
	return LABEL_PLAIN;
}

enum label label_read(int *letter, struct span text, const struct options *options)
{
	static const char *const endings[] = { ".", "!", "*", " ", "\t", "\r", NULL };
	static const char *const marks[] = { ".", ":", " -", " –", " —", ",", "、", NULL };
	static const char *const claims[] = { " because",	 " is correct",	   " is right",
					      " is the correct", " is the answer", NULL };
	struct span rest = text;
	struct mention mention;

	if (!take_letter(&mention, &rest, options->letters))
		return LABEL_NONE;

	bool labelled = strchr(")]*", rest.data[-1]) || take_any(&rest, marks);

	mention_read(&mention, text, options);
	*letter = mention.letter;
	labelled = labelled || mention.after.len < rest.len;
	skip_all(&rest, endings);
	if (character_first(rest) == '\n')
		return LABEL_ALONE;
	if (!labelled)
		return take_any(&mention.after, claims) ? LABEL_PLAIN : LABEL_NONE;
	return mention.letter == HEDGED ? LABEL_PLAIN : judge_label(mention.after);
}

const char *choice_letters(char room[static sizeof(ALPHABET)], jv check, jv record)
{
	size_t count = (size_t)json_length(json_get(record, "options"));

	if (!count || count >= sizeof(ALPHABET) || json_has(check, "letters"))
		return json_get_text(check, "letters", ALPHABET);
	memcpy(room, ALPHABET, count);
	room[count] = '\0';
	return room;
}

int choice_refuse_target(struct span target, struct error *err)
{
	error_format(err, "the target '%s' is not an option's letter",
		     text_excerpt(target, 60).text);
	return error_hint(err, "with 'answer_index' or 'answer_text' under 'options', "
			       "'{{letter}}' gives it");
}
