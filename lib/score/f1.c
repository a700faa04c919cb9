/* The overlap of the answer's words with the target's, as in SQuAD (Rajpurkar et al. 2016). */
#include <math.h>
#include <utf8proc.h>

#include "score/characters.h"
#include "score/normalize.h"

static bool is_punctuation(int32_t character)
{
	utf8proc_category_t category = utf8proc_category(character);

	return category >= UTF8PROC_CATEGORY_PC && category <= UTF8PROC_CATEGORY_PO;
}

/* Whether the character counts as a word by itself. Digits stay together, in Thai too. */
static bool stands_alone(int32_t character)
{
	return character_is_unspaced(character) && !is_punctuation(character) &&
	       character_digit(character) < 0;
}

static bool ends_piece(int32_t character)
{
	return stands_alone(character) || (character >= 0x80 && is_punctuation(character));
}

/* Takes one such character with its marks, or else all that comes before the next one. */
static struct span take_piece(struct span *word)
{
	struct span piece = *word;
	bool single = ends_piece(character_take(word));

	while (word->len && (single ? character_is_mark(character_first(*word))
				    : !ends_piece(character_first(*word))))
		character_take(word);
	piece.len -= word->len;
	return piece;
}

/* The text with spaces where its script has none, and without the punctuation there. */
static struct span spaced(struct buf *room, struct span text)
{
	for (struct span word; (word = next_word(&text)).len;) {
		bool unspaced = text_has_character(word, stands_alone, true);

		while (word.len) {
			struct span piece = word;

			if (unspaced)
				piece = take_piece(&word);
			else
				word.len = 0;
			if (unspaced && !text_has_character(piece, is_punctuation, false))
				continue;
			buf_add_span(room, piece);
			buf_add_char(room, ' ');
		}
	}
	return span_of_buf(room);
}

static double f1(struct span answer, struct span target)
{
	double answered = 0, wanted = 0, shared = 0;
	jv left = jv_object();

	for (struct span word; (word = next_word(&target)).len;) {
		jv key = json_from_span(word);
		double count = fmax(json_number(json_get_by(left, key)), 0);

		left = jv_object_set(left, key, jv_number(count + 1));
		wanted++;
	}
	for (struct span word; (word = next_word(&answer)).len;) {
		jv key = json_from_span(word);
		double count = json_number(json_get_by(left, key));

		if (count > 0) {
			left = jv_object_set(left, jv_copy(key), jv_number(count - 1));
			shared++;
		}
		answered++;
		jv_free(key);
	}
	jv_free(left);
	return answered + wanted > 0 ? 2 * shared / (answered + wanted) : 1;
}

static int grade(struct check_context *ctx, struct error *err)
{
	struct buf answer = BUF_INIT, target = BUF_INIT;
	struct normal_pair pair;

	(void)err;
	normalize_pair(&pair, ctx);
	if (ctx->revision == REVISION_1)
		ctx->score = f1(pair.answer, pair.target);
	else
		ctx->score = f1(spaced(&answer, pair.answer), spaced(&target, pair.target));
	buf_release(&answer);
	buf_release(&target);
	normal_pair_release(&pair);
	return 0;
}

const struct method method_f1 = {
	.name = "f1",
	TEXT_METHOD,
	.grade = grade,
};
