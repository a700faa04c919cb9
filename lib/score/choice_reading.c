/* Goes through a reply once, notes each place at which it chooses, and weighs those at the end. */
#include "score/choice_reading.h"

#include <ctype.h>
#include <string.h>

#include "score/characters.h"
#include "score/choice_words.h"

/* These bound how far is looked ahead, so that the cost is linear in the reply's length. */
#define MOST_LINKS 16
#define MOST_GAPS 80
#define LONGEST_LIST_ENTRY 1000

/* How firmly a letter is chosen. The firmest kind that gives one letter decides. */
enum firmness {
	SUPPOSED,  /* If it were warm, the answer would be A. */
	LABELLED,  /* A line such as "B) four" */
	DECLARED,  /* B is correct. */
	CONCLUDED, /* So it is B. */
	ALONE,	   /* A first or last line that is only the letter */
	STATED,	   /* Answer: B */
	FIRMNESSES,
	NOT_CHOSEN = FIRMNESSES,
};

/* What has been read of the current sentence. */
struct sentence {
	bool concludes, supposes, hearsay;
	bool negated; /* since its last comma */
	bool ever_negated;
	bool about_answer; /* it has "answer" or "correct option", and no letter since */
	bool has_letter, has_unknown_words;
	bool has_other_words;	    /* since its last comma: any that the vocabulary lacks */
	unsigned last, before_last; /* the kinds of the last two words */
};

struct choice_reader {
	const struct options *options;
	struct span rest;
	struct sentence sentence;
	int found[FIRMNESSES];
	int lone_letter; /* of the lines that are only a letter */
	bool retracted;	 /* since the last choice */
	bool corrects;	 /* no word that the vocabulary lacks has come since the retraction */
	bool surveys;	 /* the last line announced a look at each option */
};

static void note(struct choice_reader *self, enum firmness firmness, int letter)
{
	int *slot = &self->found[firmness];

	if (self->retracted && firmness > LABELLED) {
		memset(self->found, 0, sizeof(self->found));
		self->retracted = self->corrects = false;
	}
	/* A later statement corrects an earlier one, but two remarks only disagree. */
	*slot = *slot && *slot != letter && firmness != STATED && firmness != CONCLUDED ? HEDGED
											: letter;
}

static struct span next_line(struct span text)
{
	const char *end = memchr(text.data, '\n',
				 text.len < LONGEST_LIST_ENTRY ? text.len : LONGEST_LIST_ENTRY);

	return span_after(text, end ? (size_t)(end - text.data) + 1 : text.len);
}

/* Takes what may stand between the words of a statement. Returns whether that had a line end. */
static bool skip_gaps(struct span *text)
{
	bool broke = false;

	for (int i = 0;
	     i < MOST_GAPS && text->len && *text->data && strchr(" \t\r\n*_\"}]", *text->data);
	     i++) {
		broke = broke || *text->data == '\n';
		*text = span_after(*text, 1);
	}
	return broke;
}

/* What leads from a word such as "answer" to its letter. */
struct link {
	unsigned kinds; /* of its words */
	bool breaks_line;
};

/* The Portuguese article in "é a B" and "é a letra B". */
static bool take_article(struct span *text, const struct options *options)
{
	struct span rest = span_after(*text, span_starts(*text, "a ") ? 2 : 0);
	struct mention mention;

	if (rest.len == text->len || !(choice_starts(rest, WORD_OPTION) ||
				       (mention_read(&mention, rest, options) && mention.capital)))
		return false;
	*text = rest;
	return true;
}

/* Reads past words of those kinds to a letter. */
static bool read_linked(struct mention *out, struct link *link, struct span text, unsigned kinds,
			const struct options *options)
{
	for (int i = 0; i < MOST_LINKS; i++) {
		link->breaks_line |= skip_gaps(&text);
		take_article(&text, options);
		if (mention_read(out, text, options))
			return true;
		if (link->kinds && span_take(&text, ","))
			continue;
		if ((link->kinds & (WORD_IS | WORD_MARK)) &&
		    (span_take(&text, "$$") || span_take(&text, "\\[") || span_take(&text, "```") ||
		     span_take(&text, "...")))
			continue;

		unsigned kind = choice_take_word(&text, kinds);

		if (!kind)
			break;
		link->kinds |= kind;
	}
	return false;
}

/* Whether the letter only starts a list of the options. `announced`: the answer is said to be next.
 */
static bool starts_list(const struct choice_reader *self, const struct mention *mention,
			bool own_line, bool announced)
{
	struct span line = next_line(mention->after), text = mention->after;
	bool adjacent = true, past_prose = false;
	enum label label = LABEL_NONE;
	int letter = 0;

	choice_skip_spaces(&text);
	span_take(&text, ".");
	if (character_first(text) == '\n' && !own_line)
		return false;
	while (line.len && mention->after.len - line.len < LONGEST_LIST_ENTRY &&
	       !(label = label_read(&letter, line, self->options))) {
		text = line;
		choice_skip_spaces(&text);
		past_prose = past_prose || character_first(text) != '\n';
		adjacent = false;
		line = next_line(line);
	}
	if (!label || letter == mention->letter)
		return false;
	if (own_line && !announced)
		return true;
	if (label == LABEL_REJECTED)
		return false;
	if (adjacent)
		return own_line ? letter > mention->letter : letter == mention->letter + 1;
	return own_line && !past_prose && mention->letter == 'A' && letter == 'B';
}

/* Notes a choice as firmly as its sentence allows, and steps past it. */
static bool accept(struct choice_reader *self, const struct mention *mention,
		   enum firmness firmness, unsigned link)
{
	struct sentence *sentence = &self->sentence;
	struct span next = mention->after;

	choice_skip_spaces(&next);

	bool supposed = sentence->supposes || choice_starts(next, WORD_IF);

	if (firmness == DECLARED && sentence->concludes)
		firmness = CONCLUDED;
	if (supposed)
		firmness = firmness == STATED && !(link & WORD_WOULD) ? DECLARED : SUPPOSED;
	if (span_starts(next, "?") || span_starts(next, "吗"))
		firmness = firmness == STATED ? SUPPOSED : NOT_CHOSEN;
	if (firmness != NOT_CHOSEN && !sentence->hearsay && !mention_is_rejected(mention))
		note(self, firmness, mention->letter);
	self->rest = mention->after;
	sentence->about_answer = false;
	sentence->has_letter = true;
	sentence->last = sentence->before_last = 0;
	return true;
}

/* The kinds of the words that describe the noun which comes next, as in "wrong final answer". */
static unsigned adjectives(const struct sentence *sentence)
{
	bool one_of_two = sentence->last & (WORD_CORRECT | WORD_OPTION | WORD_ANSWER);

	return sentence->last | (one_of_two ? sentence->before_last : 0);
}

/* How firmly a noun of that kind, a link and a letter choose; NOT_CHOSEN if they do not. */
static enum firmness firmness_of(const struct sentence *sentence, unsigned noun, struct link link,
				 const struct mention *mention)
{
	bool qualified = (adjectives(sentence) | link.kinds) & WORD_CORRECT;
	bool leads = !sentence->has_other_words;

	/* "The right one is B" */
	if (noun & WORD_THING && qualified)
		return mention->capital && !link.breaks_line && mention_ends_clause(mention)
			       ? DECLARED
			       : NOT_CHOSEN;
	/* "Option: B" */
	if (!(noun & WORD_ANSWER) && !qualified)
		return leads && !link.breaks_line && link.kinds == WORD_MARK &&
				       mention_ends_clause(mention)
			       ? DECLARED
			       : NOT_CHOSEN;
	if (link.breaks_line || (link.kinds & (WORD_IS | WORD_MARK | WORD_IT_IS | WORD_CHOOSE)))
		return STATED;
	/* "Answer A is wrong" names an option, and chooses none. */
	if (sentence->negated || !mention_ends_clause(mention))
		return NOT_CHOSEN;
	return qualified ? STATED : leads ? DECLARED : NOT_CHOSEN;
}

/* "Answer: B", "the correct option is B". `rest` follows the noun, which is of the kind `noun`. */
static bool read_statement(struct choice_reader *self, struct span rest, unsigned noun)
{
	const unsigned links = WORD_IS | WORD_MARK | WORD_FILLER | WORD_SO | WORD_CORRECT |
			       WORD_OPTION | WORD_IT_IS | WORD_CHOOSE;
	struct sentence *sentence = &self->sentence;
	unsigned before = adjectives(sentence);
	struct link link = { .kinds = noun & WORD_IS };
	struct mention mention;

	if ((before & (WORD_WRONG | WORD_EACH)) ||
	    (sentence->last & (WORD_NOT | WORD_RETRACT)) == WORD_NOT)
		return false;
	if (!read_linked(&mention, &link, rest, links, self->options)) {
		sentence->about_answer |=
			(noun & WORD_ANSWER || before & WORD_CORRECT) && !(before & WORD_OTHER);
		return false;
	}

	enum firmness firmness = firmness_of(sentence, noun, link, &mention);
	bool announced = !sentence->has_other_words || (link.kinds & WORD_IS);

	if (firmness == NOT_CHOSEN)
		return false;
	if (starts_list(self, &mention, link.breaks_line, announced)) {
		self->rest = rest;
		sentence->about_answer = false;
		/* No line will start with the first of them. */
		if (!link.breaks_line)
			note(self, LABELLED, HEDGED);
		return true;
	}
	return accept(self, &mention, before & WORD_OTHER ? SUPPOSED : firmness, link.kinds);
}

/* "I choose B", "it is B", "so B". `rest` follows the word, which is of the kinds `kind`. */
static bool read_phrase(struct choice_reader *self, struct span rest, unsigned kind)
{
	const struct sentence *sentence = &self->sentence;
	bool chooses = kind & WORD_CHOOSE;
	/* "The answer to this question is B", and "not A but B". */
	bool completes = sentence->about_answer && (kind & WORD_IS || rest.data[-1] == ':');
	bool contrasts = sentence->ever_negated && (kind & WORD_BUT);
	unsigned links = WORD_FILLER | WORD_OPTION | (contrasts ? WORD_IS : WORD_MARK);
	struct link link = { .kinds = kind };
	struct mention mention;

	if (sentence->negated ||
	    !(chooses || completes || contrasts || (kind & (WORD_IT_IS | WORD_SO))) ||
	    !read_linked(&mention, &link, rest, links, self->options) ||
	    !(mention.capital || mention.enclosed))
		return false;
	if (link.breaks_line &&
	    (!(link.kinds & WORD_MARK) || starts_list(self, &mention, true, false)))
		return false;
	if (chooses)
		return accept(self, &mention, sentence->concludes ? STATED : CONCLUDED, 0);
	if (!mention_ends_clause(&mention) && !(completes && mention.enclosed))
		return false;
	return accept(self, &mention, completes ? CONCLUDED : DECLARED, link.kinds);
}

/* Whether the words after a letter say that it is right, and under no condition. */
static bool is_affirmed(struct span text)
{
	unsigned kinds = 0, kind;

	choice_skip_spaces(&text);
	if (span_starts(text, "(") &&
	    memchr(text.data, ')', text.len < MOST_GAPS ? text.len : MOST_GAPS))
		text = span_after(text, (size_t)(span_find(text, span_of(")")) - text.data) + 1);
	for (int i = 0; i < MOST_LINKS; i++) {
		choice_skip_spaces(&text);
		if (choice_starts(text, WORD_IS_WRONG | WORD_WRONG | WORD_NOT))
			return false;
		if (choice_starts(text, WORD_CHOSEN))
			return true;
		if (!(kind = choice_take_word(&text, WORD_IS | WORD_FILLER | WORD_SO |
							     WORD_CORRECT | WORD_ANSWER |
							     WORD_OPTION | WORD_THING)) &&
		    !span_take(&text, "a ") && !span_take(&text, "está "))
			break;
		kinds |= kind;
	}
	return (kinds & (WORD_CORRECT | WORD_ANSWER)) && !span_starts(text, "?") &&
	       !span_starts(text, "吗") &&
	       (choice_ends_sentence(text) || !character_continues_word(character_first(text)) ||
		choice_starts(text, WORD_BECAUSE | WORD_AND));
}

/* Whether the letter stands by itself after a retraction, as in "Wait, no. C." */
static bool is_correction(const struct choice_reader *self, const struct mention *mention)
{
	const struct sentence *sentence = &self->sentence;
	struct span after = mention->after;

	if (!self->retracted || mention->letter == HEDGED || sentence->negated ||
	    sentence->supposes || sentence->has_other_words || !mention_ends_clause(mention))
		return false;
	if (self->corrects)
		return !starts_list(self, mention, true, false);
	/* Further on, only a last sentence is sure to be no part of a look at each option. */
	span_take(&after, ".");
	return !sentence->has_unknown_words && !sentence->has_letter && !span_trim(after).len &&
	       self->found[LABELLED] != HEDGED;
}

/* "B is correct", and the "(B)" of "The answer is four (B)." */
static bool read_letter_first(struct choice_reader *self)
{
	struct sentence *sentence = &self->sentence;
	bool bracketed = span_starts(self->rest, "(") || choice_starts(self->rest, WORD_OPTION);
	struct mention mention;

	if (!mention_read(&mention, self->rest, self->options) ||
	    !(mention.capital || mention.enclosed))
		return false;

	/* In "vitamin C is best" the letter is part of a name. */
	bool free_standing = bracketed || !sentence->has_other_words || sentence->last;

	if (!sentence->negated && free_standing && is_affirmed(mention.after))
		return accept(self, &mention, DECLARED, 0);
	if (!sentence->negated && sentence->about_answer && !sentence->has_letter && bracketed &&
	    mention.capital && !isalnum((uint8_t)self->rest.data[-1]) &&
	    choice_ends_sentence(mention.after))
		return accept(self, &mention, DECLARED, 0);
	if (is_correction(self, &mention))
		return accept(self, &mention, CONCLUDED, 0);
	if (self->retracted && mention_is_rejected(&mention)) {
		for (int i = 0; i < FIRMNESSES; i++)
			self->found[i] = self->found[i] == mention.letter ? 0 : self->found[i];
	}
	if (mention.letter == HEDGED)
		self->rest = mention.after;
	sentence->has_letter = true;
	return mention.letter == HEDGED;
}

static bool read_box(struct choice_reader *self)
{
	struct span rest = self->rest;
	struct mention mention;

	if (!span_take(&rest, "\\boxed") || !mention_read(&mention, rest, self->options))
		return false;
	/* \boxed{x + 1} holds no choice. */
	if (mention.letter != HEDGED && !mention.enclosed && !span_starts(mention.after, ".") &&
	    !span_starts(mention.after, ":") && mention.after.data[-1] != '}')
		return false;
	note(self, STATED, mention.letter);
	self->rest = mention.after;
	return true;
}

/* Keeps what a word means for the rest of its sentence. */
static void remember(struct choice_reader *self, unsigned kind, bool is_word)
{
	struct sentence *sentence = &self->sentence;

	if (kind & (WORD_BUT | WORD_SO))
		sentence->hearsay = sentence->negated = sentence->supposes = false;
	sentence->concludes |= (kind & WORD_SO) != 0;
	sentence->supposes |= (kind & WORD_IF) != 0;
	sentence->hearsay |= (kind & WORD_HEARSAY) != 0;
	if ((kind & (WORD_NOT | WORD_WRONG | WORD_IS_WRONG)) && !(kind & WORD_RETRACT)) {
		sentence->negated = sentence->ever_negated = true;
		sentence->about_answer = false;
	}
	if (kind & (WORD_BECAUSE | WORD_BUT))
		sentence->about_answer = false;
	self->retracted |= (kind & WORD_RETRACT) != 0;
	self->corrects = (self->corrects && (kind || !is_word)) || (kind & WORD_RETRACT);
	sentence->has_unknown_words |= is_word && !kind;
	self->surveys |= (kind & WORD_EACH) != 0;
	sentence->has_other_words |=
		is_word && !(kind & (WORD_FILLER | WORD_SO | WORD_BUT | WORD_CORRECT | WORD_IS |
				     WORD_IT_IS | WORD_ANSWER | WORD_RETRACT));
	sentence->before_last = sentence->last;
	sentence->last = kind;
}

static void read_word(struct choice_reader *self)
{
	struct span after = self->rest;
	int32_t first = character_first(after);

	if (first == '\\' && read_box(self))
		return;
	/* The end of <answer>B</answer> starts no statement. */
	if (span_take(&self->rest, "</answer"))
		return;

	unsigned kind = choice_take_word(&after, WORD_ANY);

	if (read_letter_first(self))
		return;
	if (kind & (WORD_BUT | WORD_SO))
		remember(self, kind, true);
	if (((kind & (WORD_ANSWER | WORD_OPTION | WORD_THING)) &&
	     read_statement(self, after, kind)) ||
	    (kind && read_phrase(self, after, kind)))
		return;
	if (kind)
		self->rest = after;
	else
		choice_skip_word(&self->rest);
	if (first == ',' || first == ';' || first == ':') {
		self->sentence.hearsay = self->sentence.negated = self->sentence.has_other_words =
			false;
		self->sentence.last = self->sentence.before_last = 0;
	} else if (kind || first >= 0x80 || isalnum(first)) {
		remember(self, kind,
			 character_continues_word(first) || character_is_unspaced(first));
	}
}

static void read_line_start(struct choice_reader *self, bool is_first)
{
	struct span text = self->rest;
	int letter = 0;

	choice_skip_spaces(&text);
	if (character_first(text) == '\n')
		return;

	enum label label = label_read(&letter, text, self->options);
	bool is_last = !next_line(text).len;

	/* A rejected option still shows that the lines go through the options. */
	if (label)
		note(self, LABELLED,
		     label == LABEL_REJECTED ||
				     (self->surveys && letter == 'A' && label == LABEL_PLAIN)
			     ? HEDGED
			     : letter);
	if (label == LABEL_AFFIRMED)
		note(self, DECLARED, letter);
	if (label == LABEL_ALONE) {
		self->lone_letter =
			self->lone_letter && self->lone_letter != letter && !self->retracted
				? HEDGED
				: letter;
		if (is_first || is_last || self->found[ALONE])
			note(self, ALONE, self->lone_letter);
	}
	self->surveys = false;
}

int choice_read(struct span reply, const struct options *options)
{
	struct choice_reader self = { .options = options, .rest = span_trim(reply) };

	read_line_start(&self, true);
	while (self.rest.len) {
		char first = *self.rest.data;

		if (first == ' ' || first == '*') {
			self.rest = span_after(self.rest, 1);
		} else if (choice_ends_sentence(self.rest)) {
			self.rest = span_after(self.rest, 1);
			self.sentence = (struct sentence){ .last = 0 };
			if (first == '\n')
				read_line_start(&self, false);
		} else {
			read_word(&self);
		}
	}
	for (int firmness = STATED; firmness >= SUPPOSED; firmness--) {
		int letter = self.found[firmness];

		if (letter && letter != HEDGED)
			return letter;
		if (letter && (firmness == STATED || firmness == CONCLUDED))
			break;
	}
	return 0;
}
