/* Which options a shuffle must leave in place. The cases are model-labelled. */
#include "spec/option_refs.h"

#include <string.h>

#include "check.h"

/* clang-format off */
/* Each of these is the last of four options, after "red", "green" and "blue". */
static const char *const fix_all[] = {
	"Both A and B", "both (a) and (c)", "A and B", "a & b", "A, B and C", "A, B", "A+B", "A/C",
	"A-C", "A through C", "Either A or B", "Neither A nor B.", "Only A", "B only", "Not B",
	"A and C only", "A is correct", "A and B work", "A as well as B", "A but not B", "**A** and **B**",
	"A and B are both correct", "Both A and B, depending on the light", "both a and b in winter",
	"A mixture of B and C", "Same as B, but darker", "same as (a) but darker", "See option C",
	"B, but only at night", "Options 1 and 2", "Both 1 and 2", "1 and 3", "(1) and (2)", "1, 2 & 3",
	"Both I and II", "(i) and (ii)", "All except B", "All of the above except C", "All but 2",
	"The first two", "The first and third", "The former", "The first two options are right",
	"The last two", "The previous answer", "The option above", "Same as above", "The two above",
	"Both", "Neither", "Both of the above", "Neither of these", "Ｂ and Ｃ", "① and ②",
	"Sowohl A als auch B", "A und B sind richtig", "A et B", "Les réponses A et C", "Ni A ni B",
	"Tanto A como B", "A y B son correctas", "a) y b)", "A e B", "Sia A che B", "A en B",
	"Zarówno A, jak i B", "A ve B", "Cả A và B đều đúng", "A dan B benar", "Sekä A että B", "A ja B",
	"А и Б", "Верны варианты а) и б)", "Α και Β", "أ و ب", "A और B दोनों", "A和B", "A、B都对",
	"选项A", "B选项", "甲和乙", "AとBの両方", "A와 B 모두", "ถูกทั้ง ก และ ข", "Beide", "Les deux",
	"Ambas son correctas", "两者都是", NULL
};

static const char *const fix_itself[] = {
	"All of the above", "None of the above.", "NONE OF THE ABOVE", "all the above", "All above",
	"None of the above statements is true", "All of the above are correct", "Any of the above",
	"All of the above colours", "None of the preceding answers", "All of the above-mentioned",
	"None of the foregoing", "None of these", "All of them", "All of these colours", "All", "None",
	"All are correct", "None of the other answers", "All options are wrong",
	"It depends, so none of the above", "Alle oben genannten", "Keine der oben genannten Farben",
	"Toutes les réponses ci-dessus", "Aucune de ces réponses", "Aucune d'entre elles",
	"Todas las anteriores", "Ninguna de las anteriores", "Nenhuma das anteriores",
	"Tutte le precedenti", "Geen van bovenstaande", "Wszystkie powyższe", "Yukarıdakilerin hepsi",
	"Hiçbiri", "Semua jawaban di atas", "Tất cả các đáp án trên", "Все вышеперечисленное",
	"Ничего из перечисленного", "Όλα τα παραπάνω", "جميع ما سبق", "لا شيء مما سبق", "همه موارد",
	"उपरोक्त सभी", "इनमें से कोई नहीं", "উপরের সবগুলো", "以上都是", "以上说法均不正确", "以上皆非",
	"上記のすべて", "上記のいずれでもない", "위의 모든 것", "ถูกทุกข้อ", NULL
};

static const char *const fix_none[] = {
	"yellow", "", "A dog", "A and O", "Vitamin A", "Vitamins A and C", "Hepatitis B or C",
	"Vitamin A and vitamin C", "A vitamin C deficiency", "B cells", "Both B and T cells",
	"B. subtilis", "D-glucose", "C++", "25 °C", "300 B.C.", "Washington, D.C.",
	"Arthur C. Clarke", "C", "a + b", "a/b", "A = 2, B = 3", "P(A) + P(B)", "f(a)", "$A$", "1", "1/2",
	"1.2", "1 to 2", "1-2", "1, 2", "-1 and 2", "2 and 7", "3 and 4", "Only 1", "World Wars I and II",
	"I have no comment", "A third", "One second", "First", "The First World War",
	"The drug of first choice", "Above", "Above 100 °C", "All are above 100", "Below the knee",
	"Both are above average", "The price rises above the cost", "Both parents", "All mammals",
	"Neither side won", "None survived the winter", "Not at all", "Nothing", "No",
	"All of the other sheep follow",
	"Answer a question", "Todos los mamíferos", "Vitamine A und C", "维生素A和C", "3个以上", "首都",
	NULL
};

/* The question and the options, with '|' between them; then 'x' for each option that is fixed. */
static const char *const rows[][2] = {
	{ "Which are even?|2|4|5|Both A and B", "xxxx" },
	{ "Which are even?|2|4|Both|Neither", "..xx" },
	{ "Which?|x|y|z|All of the above|None of the above", "...xx" },
	{ "Which?|x|y|None of the above|z|w", "..x.." },
	{ "Which?|All of the below|x|y", "x.." },
	{ "Which?|Both B and C|x|y", "xxx" },
	{ "Which?|a|b|c|d|e|f|g|h|i|Both H and I", "xxxxxxxxxx" },
	{ "Which?|x|y|z|w|A e B", "xxxxx" },
	{ "How many?|None|One|Two", "..." },
	{ "Which hold? I. x II. y|I only|II only|Both I and II|Neither I nor II", "...." },
	{ "Which hold? I. x II. y|I only|II only|I and II|None of the above", "...x" },
	{ "The roots?|1 and 2|2 and 3|1 and 3|3 and 4", "...." },
	{ "Which points?|A and B|B and C|A and C|C and D", "...." },
	{ "Which law?|The first law|The second law|The first and second", "..." },
	{ "Of the events A and B?|disjoint|equal|A implies B|It is the same as A", "...." },
	{ "Of the matrices A and B?|0|the identity|A + B", "..." },
	{ "Which blood type?|A|B|AB|O", "...." },
	{ "Which? (A) cat (B) dog|A|B", "xx" },
	{ "Which?\nA. cat\nB. dog|cat|dog", "xx" },
	{ "Which?|A. cat|B. dog|C. cow", "xxx" },
	{ "Which?|(a) cat|(b) dog", "xx" },
	{ "Option A is a fruit. Which other is?|pear|plum|oak", "xxx" },
	{ "Which is larger than choice (b)?|5|6|7", "xxx" },
	{ "Which is the sum of the first two options?|5|6|11", "xxx" },
	{ "Which? Hint: the answer is not B.|x|y|z", "xxx" },
	{ "与选项A相同的是？|x|y|z", "xxx" },
	{ "Which of the following options is a fruit? Answer A, B or C.|pear|oak|elm", "..." },
	{ "A car goes from A to B. Which of the above is true?|x|y|z", "..." },
	{ "Statement 1 is x. Statement 2 is y.|True, True|False, False|True, False", "..." },
};
/* clang-format on */

static void check(const char *row, const char *expected)
{
	jv texts = jv_string_split(jv_string(row), jv_string("|"));
	int count = json_length(texts) - 1;
	jv question = jv_array_slice(jv_copy(texts), 0, 1);
	jv options = jv_array_slice(texts, 1, count + 1);
	uint32_t fixed = options_fixed(options, question);
	char got[MAX_OPTIONS + 1] = "";

	for (int i = 0; i < count; i++)
		got[i] = fixed >> i & 1 ? 'x' : '.';
	CHECK(strcmp(got, expected) == 0, "%s: got %s, expected %s", row, got, expected);
	jv_free(options);
	jv_free(question);
}

static void check_each(const char *const *last, const char *expected)
{
	for (; *last; last++) {
		char *row = xformat("Which colour?|red|green|blue|%s", *last);

		check(row, expected);
		free(row);
	}
}

int main(void)
{
	check_each(fix_all, "xxxx");
	check_each(fix_itself, "...x");
	check_each(fix_none, "....");
	for (size_t i = 0; i < ARRAY_SIZE(rows); i++)
		check(rows[i][0], rows[i][1]);
	return 0;
}
