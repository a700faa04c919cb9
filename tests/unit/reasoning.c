/* Reasoning between each family's marks, and replies that only mention a mark. */
#include "model/reasoning.h"

#include <string.h>

#include "check.h"
#include "spec/item.h"

/* Each has the reasoning "Lyon? No." and the answer "Paris". */
static const char *const whole[] = {
	"<think>Lyon? No.</think>\nParis",
	"Lyon? No.\n</think>\n\nParis",
	"Lyon? No. </think> Paris",
	"<think></think><think>Lyon? No.</think>Paris",
	("<|channel|>analysis<|message|>Lyon? "
	 "No.<|end|><|start|>assistant<|channel|>final<|message|>Paris"),
	("<|start|>assistant<|channel|>analysis<|message|>Lyon? "
	 "No.<|end|><|start|>assistant<|channel|>final "
	 "<|constrain|>json<|message|>Paris<|return|>"),
	"Lyon? No.<|end|><|start|>assistant<|channel|>final<|message|>Paris",
	"analysisLyon? No.assistantfinalParis",
	"assistantanalysis Lyon? No.assistantfinal Paris",
	"<|channel>thought\nLyon? No.<channel|>Paris<turn|>",
	"[THINK]Lyon? No.[/THINK]Paris",
	"◁think▷Lyon? No.◁/think▷Paris",
	"Lyon? No.<|close|>think<|sep|><|open|>response<|sep|>Paris<|close|>response<|sep|>",
	"<seed:think>Lyon? No.</seed:think>Paris",
	"Lyon? No.<|END_THINKING|><|START_RESPONSE|>Paris<|END_RESPONSE|>",
	" to=self<|message|>Lyon? No.<|eom|><|start|>assistant to=user<|message|>Paris<|eot|>",
	("<|message_model|><|content_thinking|>Lyon? "
	 "No.<|end_message|><|message_model|><|content_text|>Paris<|end_message|>"),
	"Lyon? No.\n</thought>\n\nParis",
	"<reasoning>Lyon? No.</reasoning>Paris",
	"Here is my thought process: Lyon? No. Here is my response: Paris",
	"Lyon? No.\n[BEGIN FINAL RESPONSE]\nParis\n[END FINAL RESPONSE]",
};

/* Each was cut off in the reasoning "It might be 12". */
static const char *const cut_off[] = {
	"<think>It might be 12",  "<|channel|>analysis<|message|>It might be 12",
	"analysisIt might be 12", "<|channel>thought\nIt might be 12",
	"[THINK]It might be 12",  "<thought>It might be 12",
};

/* Each is all answer, whether or not it was cut off. */
static const char *const mentions[] = {
	"analysis shows that it is Paris",
	"analysisResult = solve(12)",
	"analysis",
	"analysis of the word assistantfinal shows nothing",
	"The analysis ends at assistantfinal, they say.",
	"Wrap it in <think> and </think> tags.",
	"Close it with </think> and answer.",
	"The closing tag is </think>",
	"answer = text.split(\"</think>\")[-1]",
	"Use `[/THINK]` to close.",
	"</think> is the closing tag.",
	"<think> and </think> are the tags.",
	"It ends so:\n```\n</think>\n```\nThat is all.",
	"gpt-oss answers after <|channel|>final<|message|> as a rule.",
	("It "
	 "writes\n<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant<|channel|>final<|"
	 "message|>Paris"),
	"<doc><reasoning>Hm.</reasoning></doc>",
	"Thank you. Here is my response: Paris",
};

static bool splits_into(const char *text, bool cut, const char *reasoning, const char *answer)
{
	struct reasoning_split split;

	return reasoning_split(&split, span_of(text), cut, jv_invalid()) &&
	       span_equal(split.reasoning, span_of(reasoning)) &&
	       span_equal(split.answer, span_of(answer));
}

static bool splits(const char *text, bool cut, const char *prompt)
{
	struct reasoning_split split;
	jv messages = JV_ARRAY(item_message("user", jv_string(prompt)));
	bool found = reasoning_split(&split, span_of(text), cut, messages);

	jv_free(messages);
	return found;
}

int main(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(whole); i++)
		CHECK(splits_into(whole[i], false, "Lyon? No.", "Paris"), "%s", whole[i]);
	for (size_t i = 0; i < ARRAY_SIZE(cut_off); i++)
		CHECK(splits_into(cut_off[i], true, "It might be 12", ""), "%s", cut_off[i]);
	for (size_t i = 0; i < ARRAY_SIZE(mentions); i++)
		CHECK(!splits(mentions[i], false, "") && !splits(mentions[i], true, ""), "%s",
		      mentions[i]);
	CHECK(splits_into("<think>It is `</think>`.</think>Yes", false, "It is `</think>`.", "Yes"),
	      "a quoted mark");
	CHECK(splits_into("[THINK]Hm.</think>No.[/THINK]Yes", false, "Hm.</think>No.", "Yes"),
	      "another family's mark");
	CHECK(splits_into("<think>so yes </think> yes", true, "so yes", "yes"),
	      "marks between spaces");
	CHECK(splits_into("analysisit is 4assistantfinal.5", false, "it is 4", ".5"), "no capital");
	CHECK(!splits("<think> is a tag.", false, ""), "an opening mark as a word");
	CHECK(!splits("<reasoning>Hm.</reasoning>", false, ""),
	      "an element that is the whole answer");
	CHECK(!splits("<reasoning>Hm.</reasoning>4", false, "Use <reasoning> tags."),
	      "a format that was asked for");
	CHECK(splits("<think>Hm.</think>4", false, "Use <think> tags."), "which <think> never is");
	return 0;
}
