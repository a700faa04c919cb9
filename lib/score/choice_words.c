#include "score/choice_words.h"

#include "score/words.h"

/* Each list goes through English, the other languages in Latin letters, and then other scripts. */
static const struct word_list lists[] = {
	{ WORD_ANSWER,
	  "answer|ans|antwort|lösung|réponse|reponse|respuesta|solución|resposta|gabarito|"
	  "risposta|soluzione|antwoord|svar|svaret|vastaus|odpowiedź|odpowiedzią|odpověď|"
	  "odpovědí|răspuns~|válasz|cevap|cevabı~|yanıt|jawaban~|jawapan~|jawab|đáp án|"
	  "câu trả lời|trả lời|jibu|sagot|ìdáhùn|idahun|ответ|ответом|відповідь|відповіддю|"
	  "отговор~|απάντηση|תשובה|התשובה|إجابة|الإجابة|الاجابة|فالإجابة|والإجابة|جواب|"
	  "الجواب|فالجواب|پاسخ|उत्तर|जवाब|উত্তর|உத்தரம்|பதில்|விடை|సమాధానం|జవాబు|คําตอบ|ตอบ|答案|答|"
	  "回答|解答|答え|正解|正答|정답|답|답변" },
	/* Their "is" is a word of English too. */
	{ WORD_ANSWER | WORD_IS, "odpowiedź to|vastaus on|svaret er" },
	{ WORD_THING, "one|statement|solution|的是" },
	{ WORD_OPTION,
	  "option|choice|letter|alternative|selection|wahl|buchstabe|antwortmöglichkeit|"
	  "antwortoption|choix|lettre|proposition|opción|opcion|letra|inciso|alternativa|"
	  "elección|opção|escolha|opzione|lettera|scelta|optie|keuze|opcja|seçenek|seçeneği|"
	  "şık|şıkkı~|pilihan~|opsi|phương án|lựa chọn|chaguo|вариант|вариантом|"
	  "вариант ответа|буква|выбор|варіант|επιλογή|خيار|الخيار|الاختيار|گزینه|विकल्प|"
	  "বিকল্প|ข้อ|ตัวเลือก|选项|選項|项|項|選択肢|선택지|보기|번" },
	{ WORD_CORRECT,
	  "correct|right|best|final|my|most likely|most appropriate|most accurate|"
	  "most suitable|richtig~|korrekt~|beste|endgültige|meine|correcte|bonne|meilleure|"
	  "juste|finale|ma|correcta|correcto|mejor|correta|correto|certa|corretta|corretto|"
	  "giusta|esatta|juist~|rätt|oikea|poprawn~|prawidłow~|správn~|corect~|helyes|"
	  "doğru~|benar|tepat|betul|đúng|chính xác|sahihi|tamang|правильн~|верн~|верен|"
	  "окончательн~|итогов~|мой|σωστ~|נכונה|הנכונה|الصحيح~|صحيح~|النهائي~|صحیح|درست|सही|"
	  "সঠিক|சரியான|సరైన|ถูกต้อง|正确|正確|最佳|最终|最終|正しい|올바른|맞습니다|✓|✔|✅" },
	{ WORD_IS,
	  "is|was|should be|must be|will be|has to be|seems to be|appears to be|remains|'s|"
	  "ist|lautet|est|sera|es|será|é|è|sarà|är|jest|je|este|adalah|ialah|yaitu|là|ni|ay|"
	  "это|является|будет|є|е|είναι|היא|הוא|هي|هو|است|ہے|है|होगा|হল|হলো|হচ্ছে|คือ|ได้แก่|是|"
	  "为|為|は|が|은|는|이|가" },
	{ WORD_IS | WORD_WOULD,
	  "would be|would have been|would then be|wäre|serait|sería|seria|sarebbe|был бы" },
	{ WORD_MARK, ":|=|-|–|—|>|→|⇒|:-|ঃ" },
	{ WORD_FILLER,
	  "the|clearly|likely|probably|definitely|certainly|obviously|indeed|actually|still|"
	  "simply|most|here|now|then|of course|i think|i believe|i guess|i'd say|"
	  "i would say|in my opinion|that|die|der|das|eindeutig|wohl|ich denke|la|le|l'|"
	  "bien|je pense que|el|creo que|o|acho que|il|de|het|yang|paling|nhất|я думаю|"
	  "думаю|ที่|ที่สุด|的|应该|應該|应当|应|就|我认为|我認為|我觉得|本题|此题|です" },
	{ WORD_CHOOSE,
	  "i choose|i chose|i pick|i select|i'll go with|i will go with|i'd go with|"
	  "i would go with|i go with|i'm going with|i am going with|i'll choose|"
	  "i will choose|i would choose|i'd choose|i'll pick|i would pick|i'd pick|"
	  "i will select|i would select|we choose|we select|we pick|ich wähle|wähle ich|"
	  "je choisis|elijo|escojo|escolho|scelgo|ik kies|wybieram|saya memilih|saya pilih|"
	  "chọn|выбираю|обираю|أختار|เลือก|选|選|选择|選擇" },
	{ WORD_CHOSEN, "を選びます|を選択します|を選ぶ|を選択する|를 선택합니다|을 선택합니다" },
	{ WORD_IT_IS, "it is|it's|it must be|it has to be|it should be|it would be|that is|that's|"
		      "that leaves|which is|es ist|ist es|c'est|es la|é a|è la|это" },
	{ WORD_IT_IS,
	  "i think|i believe|i guess|i'd say|i would say|probably|definitely|most likely|ich denke|"
	  "я думаю|我认为|我認為|我觉得" },
	{ WORD_SO, "so|therefore|thus|hence|consequently|overall|in conclusion|also|daher|somit|"
		   "deshalb|folglich|donc|ainsi|entonces|por lo tanto|por tanto|así que|portanto|"
		   "logo|então|quindi|dunque|dus|więc|zatem|jadi|vậy|итак|значит|поэтому|"
		   "следовательно|таким образом|отже|إذن|لذلك|इसलिए|अतः|ดังนั้น|所以|因此|故|综上|"
		   "したがって|よって|따라서|그러므로" },
	{ WORD_BUT,
	  "but|however|yet|rather|instead|whereas|while|aber|sondern|jedoch|mais|pero|sino|"
	  "mas|però|maar|ale|ama|tetapi|nhưng|но|однако|لكن|लेकिन|แต่|但|但是|而|不过|しかし|"
	  "하지만" },
	{ WORD_BECAUSE,
	  "because|since|as|which|unlike|weil|denn|da|car il|car elle|car c'|car l'|car le|"
	  "car la|car les|parce|puisque|porque|ya que|pues|pois|perché|poiché|omdat|want|"
	  "ponieważ|çünkü|karena|vì|потому|так как|поскольку|لأن|क्योंकि|เพราะ|因为|因為|由于" },
	{ WORD_NOT,
	  "not|no|never|neither|nor|none|cannot|can't|isn't|don't|doesn't|wouldn't|won't|"
	  "rule out|ruled out|eliminate|exclude|reject|except|nicht|kein~|weder|pas|ne|não|"
	  "nem|non|niet|nie|değil~|bukan|tidak|không|не|ни|ليس~|لا|غير|नहीं|নয়|ไม่|不|没|沒|"
	  "非|排除|勿|误|誤|错|錯|ない|ません|아니|아닙|않" },
	{ WORD_WRONG,
	  "wrong|incorrect|false|tempting|misleading|mistaken|erroneous|invalid|distractor|"
	  "trap|naive|worst|falsch~|fausse|faux|mauvaise|incorrecte|incorrecta|incorrecto|"
	  "errónea|equivocada|incorreta|incorreto|errada|errado|sbagliat~|errata|onjuist~|"
	  "fout~|błędn~|niepoprawn~|yanlış~|salah|sai|неправильн~|неверн~|ошибочн~|خاطئ~|"
	  "الخاطئ~|خطأ|गलत|ভুল|ผิด|错误|錯誤|错误的|不正确|不正确的|不对|不對|干扰|不正解|"
	  "誤答|誤り|間違|오답|틀린|틀렸|❌|✗|✘" },
	{ WORD_IS_WRONG,
	  "is wrong|is incorrect|is not correct|is not right|is not the answer|"
	  "is not the correct|is not it|isn't correct|isn't right|isn't the answer|"
	  "is also wrong|is also incorrect|is clearly wrong|is a distractor|is a trap|"
	  "is tempting|is ruled out|can be ruled out|can be eliminated|cannot be right|"
	  "can't be right|was wrong|was incorrect|are wrong|are incorrect|are not|"
	  "would be wrong|would be incorrect|ist falsch|ist nicht richtig|ist nicht korrekt|"
	  "sind falsch|est faux|est fausse|est incorrect~|n'est pas correct~|es incorrect~|"
	  "no es correct~|está errad~|está incorret~|é incorret~|è sbagliat~|è errat~|"
	  "yanlıştır|değil~|неверен|неверно|неправильн~|не подходит|नहीं है|गलत है|নয়|不对|"
	  "不對|不正确|不正確|是错|是錯|错误|錯誤|有误|不符合|ではありません|ではない|"
	  "ではなく|じゃない|は誤り|は間違|は不正解|가 아니|이 아니|가 아닙|이 아닙|는 오답|"
	  "는 틀|❌|✗|✘" },
	{ WORD_OTHER,
	  "other|another|previous|earlier|initial|first|original|common|popular|possible|"
	  "plausible|obvious|intuitive|second|second best|second-best|next best|next-best|"
	  "runner-up|your|their|student's|andere|autre|otra|outra|altra|другой|其他|另一个|"
	  "常见" },
	{ WORD_EACH, "each|every|one by one|jede|jeder|chaque|cada|ogni|кажд~|每个|各个|逐一|各" },
	{ WORD_IF, "if|unless|otherwise|suppose|supposing|were it|had it|wenn|falls|sonst|si|sinon|"
		   "se|если|иначе|如果|若|假如|否则|もし|만약" },
	{ WORD_ONLY, "only|for|when|in|about|under|nur|für|seulement|pour|solo|para|только|для" },
	{ WORD_HEARSAY,
	  "might think|may think|could think|would think|might say|may say|might argue|"
	  "may argue|could argue|might assume|may assume|might guess|might believe|"
	  "may believe|might expect|some say|many say|some think|many think|people think|"
	  "people say|students think|people believe|some believe|many believe|often think|"
	  "tempting to|tempted to|mistakenly|wrongly|incorrectly|don't think|do not think|"
	  "don't believe|do not believe|not true that|doesn't mean|does not mean|"
	  "könnte meinen|könnte denken|pourrait penser|pourrait croire|podría pensar|"
	  "можно подумать|有人认为|有人认為|误以为|很多人|容易" },
	{ WORD_RETRACT,
	  "wait|hold on|sorry|i mean|i meant|actually|correction|oops|on second thought|on "
	  "reflection|reconsider~|"
	  "i was wrong|i misread|my mistake|i made a mistake|scratch that|that's wrong|"
	  "that is wrong|no,|korrektur|nein,|attendez|en fait|espera|en realidad|na verdade|"
	  "подождите|нет,|等等|更正|不对,|其实" },
	{ WORD_OR, "or|/|and/or|oder|bzw.|ou|o|oppure|of|eller|lub|albo|nebo|sau|veya|ya da|atau|"
		   "hoặc|hay|au|или|либо|або|чи|ή|או|أو|یا|या|अथवा|বা|অথবা|หรือ|或|或者|或是|还是|"
		   "または|か|もしくは|또는|혹은|나" },
	{ WORD_AND,
	  "and|&|+|,|;|、|،|as well as|und|sowie|et|y|e|en|och|i|oraz|ve|dan|và|na|и|і|та|"
	  "και|و|और|এবং|และ|和|与|與|及|以及|と|와|과|및" },
	{ WORD_MAYBE, "maybe|perhaps|possibly|also|even|else|either|both|vielleicht|auch|peut-être|"
		      "aussi|quizás|tal vez|también|talvez|forse|возможно|может быть|可能|也许" },
	{ WORD_AFTER_LETTER, "because|since|as|is|and|or|which|for|but" },
	{ WORD_AFTER_CAPITAL,
	  "seems|looks|fits|would|due to|given that|with|if|está|selon|aber|mais|pero" },
	{ 0 },
};
static struct vocabulary vocabulary = { .lists = lists };

unsigned choice_take_word(struct span *text, unsigned kinds)
{
	return words_take(text, &vocabulary, kinds);
}

bool choice_starts(struct span text, unsigned kinds)
{
	return words_take(&text, &vocabulary, kinds) != 0;
}
