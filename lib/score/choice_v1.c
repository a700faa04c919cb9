/* The method `choice` of revision 1. Stored runs are verified by it, so it never changes. */
#include <ctype.h>
#include <string.h>

#include "score/choice_letter.h"
#include "score/method.h"

/* Without a bound, a reply that repeats \boxed{ for ever would take quadratic time. */
#define MOST_DECORATIONS 40

static const char *const openers[] = { " ",	   "\t",       "*",	  "_",	      "`",
				       "$",	   "(",	       "[",	  "{",	      "<",
				       "\"",	   "'",	       "“",	  "（",	      "#",
				       "\\(",	   "\\[",      "\\boxed", "\\textbf", "\\text",
				       "\\mathbf", "\\mathrm", NULL };
static const char *const closers[] = { "*",  "_", "`",	"$",   ")",   "]", "}", ">",
				       "\"", "”", "）", "\\)", "\\]", "'", NULL };

static bool take_any(struct span *text, const char *const *words)
{
	for (; *words; words++) {
		if (span_take(text, *words))
			return true;
	}
	return false;
}

static void skip_all(struct span *text, const char *const *words)
{
	for (int i = 0; i < MOST_DECORATIONS && take_any(text, words); i++)
		continue;
}

static int first_of(struct span text)
{
	return text.len ? (uint8_t)*text.data : '\n';
}

/* Takes one of the words, if it stands whole. */
static bool take_whole(struct span *text, const char *const *words)
{
	for (; *words; words++) {
		struct span rest = *text;

		if (span_take(&rest, *words) && !isalnum(first_of(rest))) {
			*text = rest;
			return true;
		}
	}
	return false;
}

/* Whether a letter, with `rest` after it, is a word or a part of one: "a square", "I think". */
static bool is_word(int letter, struct span rest)
{
	static const char *const after_choice[] = { "because", "since", "as",  "is",  "and",
						    "or",      "which", "for", "but", NULL };
	int next = first_of(rest);

	/* 0xC3 to 0xD5 lead the Latin, Greek and Cyrillic letters beyond ASCII. */
	if (isalnum(next) || (next >= 0xC3 && next <= 0xD5))
		return true;
	if ((span_take(&rest, "'") || span_take(&rest, "’") || span_take(&rest, "-") ||
	     span_take(&rest, ".")) &&
	    isalpha(first_of(rest)))
		return true;
	if (next != ' ' || (isupper(letter) && letter != 'A' && letter != 'I'))
		return false;
	rest = span_after(rest, 1);
	return (islower(letter) ? isalnum(first_of(rest)) : islower(first_of(rest))) &&
	       !take_whole(&rest, after_choice);
}

/* Takes a letter with what decorates it, and returns it in upper case; 0 if there is none. */
static int take_letter(struct span *text, const char *letters)
{
	static const char *const nouns[] = { "option", "choice", "letter", NULL };
	struct span rest = *text;

	skip_all(&rest, openers);
	if (take_whole(&rest, nouns))
		skip_all(&rest, openers);

	int letter = first_of(rest);

	if (!isalpha(letter) || !strchr(letters, toupper(letter)) ||
	    is_word(letter, span_after(rest, 1)))
		return 0;
	*text = span_after(rest, 1);
	skip_all(text, closers);
	return toupper(letter);
}

/* Takes a letter and returns it, or HEDGED for "A or B" and "A, C". */
static int take_choice(struct span *text, const char *letters)
{
	static const char *const joints[] = {
		" or ", " and ", ", or ", "/", " / ", " & ", ",", NULL
	};
	int letter = take_letter(text, letters), other;
	struct span rest = *text;

	if (!letter || !take_any(&rest, joints) || !(other = take_letter(&rest, letters)) ||
	    other == letter)
		return letter;
	/* In "B, A is wrong" the second letter starts a new clause. */
	return span_starts(rest, " is") || span_starts(rest, " was") ? letter : HEDGED;
}

/* The choice in a statement such as "the answer is B" at the start of the text. */
static int stated_at(struct span *text, const char *letters)
{
	static const char *const subjects[] = { "answer", "correct option", "correct choice",
						NULL };
	static const char *const verbs[] = {
		"is", "was", "would be", "should be", "must be", NULL
	};
	static const char *const fillers[] = { "therefore", "thus", "clearly", "likely", NULL };
	static const char *const marks[] = { ":", "：", "=", "-", "–", "—", ">", NULL };
	static const char *const gaps[] = { " ", "\t", "\r", "\n", "*", "_", "\"", "}", NULL };
	bool linked = false;

	if (span_take(text, "\\boxed")) {
		int letter = take_choice(text, letters);

		return letter == HEDGED || text->data[-1] == '}' || text->data[-1] == ')' ||
				       first_of(*text) == '.'
			       ? letter
			       : 0;
	}
	if (!take_whole(text, subjects))
		return 0;
	for (;;) {
		struct span before = *text;

		skip_all(text, gaps);
		if (memchr(before.data, '\n', before.len - text->len) || take_any(text, marks) ||
		    take_whole(text, verbs))
			linked = true;
		else if (!take_whole(text, fillers))
			break;
	}
	/* "Answer A is wrong" names an option, and chooses none. */
	return linked ? take_choice(text, letters) : 0;
}

static int last_stated(struct span text, const char *letters)
{
	int found = 0;

	while (text.len) {
		size_t before = text.len;
		int letter = strchr("aAcC\\", *text.data) ? stated_at(&text, letters) : 0;

		found = letter ? letter : found;
		if (text.len == before)
			text = span_after(text, 1);
	}
	return found;
}

/* The choice that a line is, or that it starts with as in "B) four" or "B is correct". */
static int line_choice(struct span line, const char *letters, bool *alone)
{
	static const char *const endings[] = { ".", "!", "。", "*", NULL };
	static const char *const labels[] = { ".",
					      ":",
					      " -",
					      ",",
					      " is correct",
					      " is right",
					      " is the correct",
					      " is the answer",
					      " because",
					      NULL };
	struct span rest = span_trim(line);
	int letter = take_choice(&rest, letters);

	*alone = false;
	if (!letter)
		return 0;

	bool labelled = strchr(")]*", rest.data[-1]) || take_any(&rest, labels);

	skip_all(&rest, endings);
	*alone = !rest.len;
	return labelled || *alone || letter == HEDGED ? letter : 0;
}

/* Without a statement: a last line that is a letter, or the only letter that lines start with. */
static int unstated(struct span text, const char *letters)
{
	int found = 0, letter = 0, lone = 0;
	bool alone = false;

	while (text.len) {
		const char *end = memchr(text.data, '\n', text.len);
		size_t len = end ? (size_t)(end - text.data) : text.len;

		letter = line_choice((struct span){ text.data, len }, letters, &alone);
		lone += alone;
		if (letter)
			found = found && found != letter ? HEDGED : letter;
		text = span_after(text, len + (end != NULL));
	}
	return alone && lone == 1 ? letter : found;
}

static int target_of(const struct check_context *ctx)
{
	char room[sizeof(ALPHABET)];
	bool alone;
	int letter =
		line_choice(ctx->target, choice_letters(room, ctx->check, ctx->record), &alone);

	return alone && letter != HEDGED ? letter : 0;
}

static int check_item(struct check_context *ctx, struct error *err)
{
	return target_of(ctx) ? 0 : choice_refuse_target(ctx->target, err);
}

static int grade(struct check_context *ctx, struct error *err)
{
	char room[sizeof(ALPHABET)];
	const char *letters = choice_letters(room, ctx->check, ctx->record);
	struct span answer = span_trim(ctx->answer);
	int letter = last_stated(answer, letters);

	(void)err;
	if (!letter)
		letter = unstated(answer, letters);
	ctx->unparsed = !letter || letter == HEDGED;
	ctx->score = letter == target_of(ctx);
	if (!ctx->unparsed)
		ctx->answer = (struct span){ strchr(ALPHABET, letter), 1 };
	return 0;
}

const struct method method_choice_v1 = {
	.name = "choice",
	.check_item = check_item,
	.grade = grade,
};
