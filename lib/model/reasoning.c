#include "model/reasoning.h"

#include <ctype.h>
#include <string.h>

#include "model/message.h"

#define FENCE "```"

enum mark_flag {
	/* The chat template may write the opening mark, so that a reply has only the closing. */
	PREFILLED = 1,
	/* Ordinary words or tags, which a prompt may ask for and an answer may begin with. */
	ORDINARY = 2,
	/* A bare word, to which the reasoning is joined without a space. */
	JOINED = 4,
	/* Models also write the closing mark in mid-sentence, after a space. */
	SPACED = 8,
};

static const struct marks {
	const char *opening, *closing;
	unsigned flags;
} families[] = {
	/* DeepSeek, Qwen, GLM, Kimi K2, Nemotron, Phi, OLMo and most others */
	{ "<think>", "</think>", PREFILLED | SPACED },
	/* gpt-oss, with and without its special tokens */
	{ "<|channel|>analysis", "<|channel|>final", PREFILLED },
	{ "analysis", "assistantfinal", JOINED },
	{ "assistantanalysis", "assistantfinal", JOINED },
	/* Gemma 4 and MedGemma */
	{ "<|channel>thought", "<channel|>", PREFILLED },
	{ "<unused94>thought", "<unused95>", 0 },
	/* Magistral and Ministral */
	{ "[THINK]", "[/THINK]", PREFILLED },
	/* Kimi VL and K3 */
	{ "◁think▷", "◁/think▷", PREFILLED },
	{ "<|open|>think<|sep|>", "<|close|>think<|sep|>", PREFILLED },
	/* Seed-OSS, MiniMax M3 and ERNIE */
	{ "<seed:think>", "</seed:think>", PREFILLED },
	{ "<mm:think>", "</mm:think>", PREFILLED },
	{ "<ernie:think>", "</ernie:think>", PREFILLED },
	/* Command, Apertus, Muse, Inkling and OpenThinker */
	{ "<|START_THINKING|>", "<|END_THINKING|>", PREFILLED },
	{ "<|inner_prefix|>", "<|inner_suffix|>", PREFILLED },
	{ "to=self<|message|>", "<|start|>assistant to=user", 0 },
	{ "<|content_thinking|>", "<|content_text|>", 0 },
	{ "<|begin_of_thought|>", "<|end_of_thought|>", 0 },
	/* EXAONE Deep; Reka, and gpt-oss on Bedrock; models that are tuned on such tags */
	{ "<thought>", "</thought>", ORDINARY | PREFILLED },
	{ "<reasoning>", "</reasoning>", ORDINARY },
	{ "<thinking>", "</thinking>", ORDINARY },
	/* Granite 3 and Apriel */
	{ "Here is my thought process:", "Here is my response:", ORDINARY },
	{ "Here's my thought process:", "Here's my response:", ORDINARY },
	{ "Here are my reasoning steps:", "[BEGIN FINAL RESPONSE]", ORDINARY | PREFILLED },
};

/* The special tokens that those families put around the reasoning and the answer. */
static const char *const framing[] = {
	"<|start|>assistant",
	"<|channel|>commentary",
	"<|constrain|>json",
	"<|constrain|>JSON",
	"<|message|>",
	"<|end|>",
	"<|return|>",
	"<turn|>",
	"<|open|>response<|sep|>",
	"<|close|>response<|sep|>",
	"<|close|>message<|sep|>",
	"<|START_RESPONSE|>",
	"<|END_RESPONSE|>",
	"<|START_TEXT|>",
	"<|END_TEXT|>",
	"<|eom|>",
	"<|eot|>",
	"<|message_model|>",
	"<|end_message|>",
	"<|content_model_end_sampling|>",
	"<|begin_of_solution|>",
	"<|end_of_solution|>",
	"[END FINAL RESPONSE]",
};

/* The length of the framing token at the text's start or end; 0 if there is none. */
static size_t framing_at(struct span text, bool at_end)
{
	for (size_t i = 0; i < ARRAY_SIZE(framing); i++) {
		size_t len = strlen(framing[i]);

		if (len <= text.len &&
		    span_starts(span_after(text, at_end ? text.len - len : 0), framing[i]))
			return len;
	}
	return 0;
}

static struct span without_framing(struct span text)
{
	size_t len;

	text = span_trim(text);
	while ((len = framing_at(text, false)))
		text = span_trim(span_after(text, len));
	while ((len = framing_at(text, true)))
		text = span_trim((struct span){ text.data, text.len - len });
	return text;
}

/* The byte at an offset, or 0 outside the text. */
static int byte_at(struct span text, ptrdiff_t offset)
{
	return offset >= 0 && (size_t)offset < text.len ? (unsigned char)text.data[offset] : 0;
}

static bool is_among(int byte, const char *bytes)
{
	return byte && strchr(bytes, byte);
}

/* Whether the text after a mark reads as the rest of the sentence that the mark stands in. */
static bool continues_sentence(struct span rest)
{
	return (byte_at(rest, 0) == ' ' && islower(byte_at(rest, 1))) ||
	       is_among(byte_at(rest, 0), ".,;:)");
}

static bool is_quoted(struct span text, ptrdiff_t offset)
{
	int earlier = byte_at(text, offset - 2);

	return is_among(byte_at(text, offset - 1), "`\"'") &&
	       (!earlier || is_among(earlier, " \n([{=,"));
}

/* Whether the closing mark at that offset stands in a sentence as one of its words. */
static bool is_in_sentence(const struct marks *marks, struct span text, ptrdiff_t offset)
{
	struct span rest = span_after(text, (size_t)offset + strlen(marks->closing));
	int before = byte_at(text, offset - 1), earlier = byte_at(text, offset - 2);

	if (before == '(' && byte_at(rest, 0) == ')')
		return true;
	if (before != ' ')
		return !offset && continues_sentence(rest);
	return (isalnum(earlier) || is_among(earlier, ",:")) &&
	       (!(marks->flags & SPACED) || !rest.len || continues_sentence(rest));
}

static size_t count_fences(struct span text)
{
	size_t count = 0;

	for (const char *at; (at = span_find(text, span_of(FENCE))); count++)
		text = span_after(text, (size_t)(at - text.data) + strlen(FENCE));
	return count;
}

/* The first closing mark that is not quoted or in a block of code; or NULL. Unless one is
 * `expected`, it must not be a word of a sentence either. */
static const char *find_closing(const struct marks *marks, struct span text, bool expected)
{
	const char *at = span_find(text, span_of(marks->closing));
	size_t all = at ? count_fences(text) : 0, before = 0, counted = 0;

	while (at) {
		size_t offset = (size_t)(at - text.data);

		before += count_fences((struct span){ text.data + counted, offset - counted });
		counted = offset;
		if (!(before % 2 && (all - before) % 2) && !is_quoted(text, (ptrdiff_t)offset) &&
		    (expected || !is_in_sentence(marks, text, (ptrdiff_t)offset)))
			break;
		at = span_find(span_after(text, offset + 1), span_of(marks->closing));
	}
	return at;
}

/* `closing` points into the text, or is NULL if all of it is reasoning. */
static struct reasoning_split split_at(const struct marks *marks, struct span text,
				       const char *closing)
{
	size_t len = closing ? (size_t)(closing - text.data) : text.len;

	return (struct reasoning_split){
		without_framing((struct span){ text.data, len }),
		without_framing(span_after(text, closing ? len + strlen(marks->closing) : len)),
	};
}

/* Whether the text starts as a sentence does, and not as the rest of a name in a program. */
static bool starts_sentence(struct span text)
{
	ptrdiff_t end = 1;

	while (isalpha(byte_at(text, end)) || byte_at(text, end) == '\'')
		end++;
	return isupper(byte_at(text, 0)) &&
	       (is_among(byte_at(text, end), ",:") ||
		(byte_at(text, end) == ' ' && isalnum(byte_at(text, end + 1))));
}

/* `rest` is what follows an opening mark that starts the reply. */
static bool split_opened(struct reasoning_split *out, const struct marks *marks, struct span rest,
			 bool cut)
{
	bool special = !(marks->flags & (ORDINARY | JOINED));
	const char *closing = find_closing(marks, rest, !(marks->flags & JOINED));

	if (!closing && special && !cut)
		closing = span_find(rest, span_of(marks->closing));
	*out = split_at(marks, rest, closing);
	/* As in "<think> and </think> are tags". */
	if (span_equal(out->reasoning, span_of("and")))
		return false;
	if (special)
		return closing || cut || !continues_sentence(rest);
	if (closing)
		return out->answer.len || cut || marks->flags & JOINED;
	return cut && (!(marks->flags & JOINED) || starts_sentence(rest));
}

static bool split_by(struct reasoning_split *out, const struct marks *marks, struct span text,
		     struct span unframed, bool cut)
{
	if (span_starts(unframed, marks->opening))
		return split_opened(out, marks, span_after(unframed, strlen(marks->opening)), cut);

	const char *closing = marks->flags & PREFILLED ? find_closing(marks, text, false) : NULL;
	const char *opening = closing ? span_find(text, span_of(marks->opening)) : NULL;

	/* A pair of marks in the middle of an answer is being talked about. */
	if (!closing || (opening && opening < closing))
		return false;
	*out = split_at(marks, text, closing);
	return true;
}

/* Whether the prompt names one of the marks. A message that starts with it only uses it. */
static bool is_asked_for(const struct marks *marks, jv messages)
{
	bool named = false;
	jv message;

	json_each(messages, i, message) {
		jv text = content_text(json_get(message, "content"));
		struct span said = json_span(text);

		if (!span_starts(said, marks->opening))
			named = named || span_find(said, span_of(marks->opening)) ||
				span_find(said, span_of(marks->closing));
		jv_free(text);
	}
	return named;
}

/* Adds further blocks of reasoning that directly follow the first, up to a few. */
static void join_blocks(struct reasoning_split *split, const struct marks *marks, bool cut)
{
	static const int most_blocks = 16;
	struct reasoning_split next;

	for (int i = 0; i < most_blocks && span_starts(split->answer, marks->opening) &&
			!(marks->flags & JOINED);
	     i++) {
		if (!split_opened(&next, marks, span_after(split->answer, strlen(marks->opening)),
				  cut))
			return;
		if (!split->reasoning.len)
			split->reasoning = next.reasoning;
		else if (next.reasoning.len)
			split->reasoning.len =
				(size_t)(next.reasoning.data - split->reasoning.data) +
				next.reasoning.len;
		split->answer = next.answer;
	}
}

bool reasoning_split(struct reasoning_split *out, struct span text, bool cut, jv messages)
{
	struct span unframed = without_framing(text);

	/* The marks that open the reply go first, since its reasoning may hold another family's. */
	for (int opened = 1; opened >= 0; opened--) {
		for (size_t i = 0; i < ARRAY_SIZE(families); i++) {
			const struct marks *marks = &families[i];

			if (span_starts(unframed, marks->opening) != opened ||
			    !split_by(out, marks, span_trim(text), unframed, cut) ||
			    (marks->flags & ORDINARY && is_asked_for(marks, messages)))
				continue;
			join_blocks(out, marks, cut);
			return true;
		}
	}
	return false;
}
