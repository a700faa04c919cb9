/*
 * The words with which options speak of each other, in the languages of the common multilingual
 * benchmarks. They decide the order of shuffled options, so a change here needs a new revision.
 */
#include "spec/option_vocabulary.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#define MOST_WORDS 2048
#define MOST_STEMS 192

/* Each list is separated by spaces. A word that ends in '*' stands for all that start so. */
static const struct {
	enum word_kind kind;
	int index;
	const char *words;
} lists[] = {
	{ WORD_JOIN, 0,
	  "and or nor & plus und oder noch sowie et ou y e o u ed oppure né nem en och eller og i "
	  "oraz lub ve veya dan atau và hoặc na και ή и или та і або و أو یا और तथा एवं या এবং ও "
	  "和 与 與 及 以及 或 或者 と または および 及び 와 과 및 또는 และ หรือ" },
	{ WORD_RANGE, 0, "to through thru bis à hasta até до 至 到 から" },
	{ WORD_ARTICLE, 0, "the der die das den dem le la les el los las lo os il gli het" },
	{ WORD_FILLER, 0,
	  "of is are be can could may not no only just but also as well same than except excluding "
	  "unlike see with together more one correct incorrect true false right wrong valid "
	  "possible other others apply applies statement statements "
	  "von ist sind nur nicht als auch aber außer wie richtig* falsch* korrekt* trifft treffen "
	  "zu aussage* de des du est sont seulement uniquement sauf pas ne fois entre un une "
	  "correct* vrai* faux fausse* del es son solo sólo solamente excepto como verdader* "
	  "fals* incorrecta* incorrecte* ciert* da do são está estão apenas somente quanto corret* "
	  "di delle "
	  "dei sono è che van zijn juist z są tylko poprawn* ile doğru yanlış hanya benar salah "
	  "cả đều đúng sai các ya из только кроме так как не то верн* правильн* "
	  "неверн* є των τα من ما مما شيء فقط صحيح* में से केवल सही है हैं नहीं "
	  "是 不 对 對 正确 正確 错 錯 错误 錯誤 的 只有 仅 僅 除 外 可 可以 有 无 说法 說法 各 "
	  "の は も が で です ない でもない 正しい のみ だけ 의 것 다 중 는 은 만 아님 정답 맞다 "
	  "ถูก ผิด" },
	{ WORD_NOUN, 0,
	  "option options answer answers choice choices alternative alternatives optionen "
	  "antwort* möglichkeit* réponse* choix proposition propositions opción opciones "
	  "respuesta* alternativa alternativas opção opções resposta* opzion* rispost* optie* "
	  "antwoord* "
	  "odpowied* opcj* seçenek* şık* cevap* jawaban pilihan opsi đáp án jibu majibu вариант* "
	  "ответ* варіант* відповід* επιλογ* απάντησ* الخيار* خيار الإجاب* گزینه विकल्प* उत्तर "
	  "选项 選項 答案 项 項 選択肢 보기 선택지 ข้อ ตัวเลือก" },
	{ WORD_ALL, 0,
	  "all none any each every alle alles keine* kein nichts tous toutes "
	  "tout aucun* todo todos todas ningun* ningún cualquiera nenhum* tutt* nessun* geen alla "
	  "inget ingen wszystk* żadn* żaden hepsi tümü hiçbiri semua* tất không zote yote hakuna "
	  "все всё ничего ничто никак* любой усі всі жодн* жоден όλα όλες κανένα καμία جميع كل لا "
	  "همه هیچ* सभी कोई সব* কোনটিই কোনোটিই 都 均 皆 全 全部 全都 所有 没有 沒有 すべて 全て "
	  "いずれ どれ 모두 모든 전부 없음 없다 ทุก ทั้งหมด ไม่มี" },
	{ WORD_PAIR, 0,
	  "both neither either beide* weder sowohl entweder ni ambos ambas tanto entramb* sia "
	  "zowel både båda oba obie obydw* zarówno ani ikisi* hem kedua* оба обе ни обидв* كلا "
	  "كلاهما दोनों উভয়* 两者 兩者 二者 両方 どちら 둘 ทั้ง ทั้งสอง" },
	{ WORD_COUNT, 2, "two zwei deux dos dois duas due twee два две hai 两 兩 二" },
	{ WORD_COUNT, 0, "three four five drei vier trois quatre tres três cuatro tre три 三" },
	{ WORD_PLACE, 0,
	  "above below previous preceding following foregoing aforementioned aforesaid "
	  "abovementioned oben obig* obengenannt* vorherig* vorstehend* vorgenannt* unten dessus "
	  "dessous précéd* susmentionn* anteriores anteriore anteriori arriba acima abaixo "
	  "precedenti precedente sopra suddett* "
	  "bovenstaand* hierboven ovanstående ovenstående powyż* yukarı* atas diatas trên juu "
	  "выше* предыдущ* ниже* вище* παραπάνω ανωτέρω سبق أعلاه السابق* بالا فوق उपरोक्त "
	  "उपर्युक्त ऊपर উপরের 以上 上述 上面 前述 以下 下列 上記 위 상기 ข้างต้น" },
	{ WORD_THESE, 0,
	  "these them those listed mentioned given diese* davon genannt* andere* ces "
	  "ci elles eux autre* estas estos ellas ellos otras otros demás mencionad* destas dessas "
	  "quest* deze wymienion* tersebut этих них другое перечисленн* указанн* названн* ذكر "
	  "موارد इनमें ये 这些 這些 其他 これら" },
	{ WORD_ORDINAL, 0,
	  "first 1st former erste* premier* premièr* primero primera primeros primeras primeir* "
	  "prima первы* первое "
	  "第一 前者 前两 前兩 前三 最初" },
	{ WORD_ORDINAL, 1,
	  "second 2nd latter zweite* deuxième segund* seconda втор* 第二 后者 後者" },
	{ WORD_ORDINAL, 2, "third 3rd dritte* troisième tercer* terceir* terza трет* 第三" },
	{ WORD_ORDINAL, 3, "fourth 4th vierte* quatrième cuarta quarta 第四" },
	{ WORD_ORDINAL, 4, "fifth 5th" },
	{ WORD_ORDINAL, WORD_LAST, "last letzte* derni* últim* ultima ultime последн* 最后 最後" },
	/* Labels in other alphabets are common words too, and so are read as strictly as
	 * numbers. */
	{ WORD_NUMBER, 0, "أ ا الف क ক א ก 甲 ア 가" },
	{ WORD_NUMBER, 1, "ii ب وب ख খ ב ข 乙 イ 나" },
	{ WORD_NUMBER, 2, "iii ج وج ग গ ג ค 丙 ウ" },
	{ WORD_NUMBER, 3, "iv د ود घ ঘ ד ง 丁 エ" },
};

struct vocabulary_entry {
	struct span text;
	size_t list;
};

static struct vocabulary_entry words[MOST_WORDS], stems[MOST_STEMS];
static size_t word_count, stem_count;

static int compare_entries(const void *a, const void *b)
{
	struct span left = ((const struct vocabulary_entry *)a)->text,
		    right = ((const struct vocabulary_entry *)b)->text;

	if (left.len != right.len)
		return left.len < right.len ? -1 : 1;
	return memcmp(left.data, right.data, left.len);
}

static void index_lists(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(lists); i++) {
		for (const char *at = lists[i].words; *at; at += *at == ' ') {
			struct vocabulary_entry entry = { { at, strcspn(at, " *") }, i };
			bool is_stem = at[entry.text.len] == '*';

			assert(stem_count < MOST_STEMS && word_count < MOST_WORDS);
			if (is_stem)
				stems[stem_count++] = entry;
			else
				words[word_count++] = entry;
			at += entry.text.len + is_stem;
		}
	}
	qsort(words, word_count, sizeof(*words), compare_entries);
}

bool vocabulary_find(struct word *word, struct span text)
{
	if (!word_count)
		index_lists();

	const struct vocabulary_entry *found =
		bsearch(&(struct vocabulary_entry){ .text = text }, words, word_count,
			sizeof(*words), compare_entries);

	for (size_t i = 0; !found && i < stem_count; i++) {
		struct span stem = stems[i].text;

		if (stem.len <= text.len && *stem.data == *text.data &&
		    memcmp(stem.data, text.data, stem.len) == 0)
			found = &stems[i];
	}
	if (!found)
		return false;
	word->kind = lists[found->list].kind;
	word->index = lists[found->list].index;
	return true;
}
