#!/usr/bin/env bats
# How tasks for base models are read and rendered, and the built-in ones. No model is called.
# shellcheck disable=SC2016,SC2154 # jq has its own variables; run sets stderr
load common
load hub

# task LINE...: a task in ./t with these lines, over the rows of t/rows.jsonl.
task() {
	mkdir -p t
	printf '%s\n' 'name: t' 'version: 1.0.0' 'dataset: {source: rows.jsonl}' "$@" >t/task.yaml
}

sums() {
	task 'instruction: "Q: {{q}}\nA:"' "verification: {method: exact, target: '{{a}}'}" \
		'few_shot: {count: 2, rows: [{q: 1+1, a: "2"}, {q: 2+2, a: "4"}, {q: 3+3, a: "6"}]}' "$@"
	echo '{"q": "4+4", "a": "8"}' >t/rows.jsonl
}

quiz() {
	task 'options: {from: c, answer_index: k, count_from: 0}' 'verification: {method: likelihood}' "$@"
	echo '{"q": "Sky", "c": ["red", "blue"], "k": 1}' >t/rows.jsonl
}

items() (set -o pipefail && assay resolve "$@" </dev/null | assay expand | assay render --strict)
# shown JQ [OPTION]...: a filter over the items of ./t.
shown() { items --task ./t "${@:2}" | jq -c "$1"; }

@test "--plain joins the examples into one text, and stops at the next example" {
	sums 'system: Add.'
	same "$(shown '.messages | map(.role)')" '["system","user","assistant","user","assistant","user"]'
	same "$(shown '[.solver, .messages[].content, .settings]' --plain)" \
		'["completion","Add.\n\nQ: 1+1\nA: 2\n\nQ: 2+2\nA: 4\n\nQ: 4+4\nA:",{"stop":["\n\n"]}]'
	sums 'solver: completion' 'settings: {stop: ["Q:"]}'
	same "$(shown '[.solver, .settings.stop]')" '["completion",["Q:"]]'
	same "$(shown '[.solver, (.messages | length)]' --chat-template)" '[null,5]'
}

@test "a task chooses what parts a question from its answer, and one example from the next" {
	sums 'solver: completion'
	sed -i 's/count: 2/count: 1, delimiter: " => ", separator: "\\n--\\n"/' t/task.yaml
	same "$(shown '[.messages[0].content, .settings.stop]')" '["Q: 1+1\nA: => 2\n--\nQ: 4+4\nA:",["\n--\n"]]'
}

@test "--few-shot sets the number of examples, and is kept in the task's pin" {
	sums
	same "$(shown '[(.shots | length), .task.overrides]' --few-shot 3)" '[3,{"few_shot":3}]'
	same "$(shown '.messages | length' --few-shot 0)" 1
	# The task's own number changes nothing, so such runs compare and resume as one.
	same "$(shown . --few-shot 2)" "$(shown .)"
	refused 'examples' items --task ./t --few-shot 4
	refused "--few-shot needs examples, and it has no 'few_shot'" items --task arithmetic --few-shot 1
}

@test "a manifest says the same as the flags, which win" {
	sums
	printf '%s\n' 'task: ./t' 'plain: true' 'few_shot: 1' >evaluation.yaml
	same "$(items -f . | jq -c .task.overrides)" '{"plain":true,"few_shot":1}'
	same "$(items -f . --chat-template --few-shot 3 | jq -c .task.overrides)" '{"few_shot":3}'
	echo 'chat_template: true' >>evaluation.yaml
	refused "'plain' and 'chat_template' are opposites" items -f .
	refused '--plain and --chat-template are opposites' items --task ./t --plain --chat-template
	refused "--plain does not suit a task with 'solver: agent'" items --task log-triage --plain
}

@test "a run is not resumed with other examples, and compare names them" {
	sums
	script model 'echo 8'
	assay evaluation create a --task ./t -m exec/./model -q
	assay evaluation create b --task ./t -m exec/./model -q --few-shot 1
	has "$(assay evaluation compare a b --json | jq -c .differences)" '--few-shot'
	assay verify b
	assay evaluation rescore b --task ./t -q
	same "$(assay evaluation export b | jq '.messages | length')" 3
	items --task ./t -m exec/./model | assay predict -o run >/dev/null
	items --task ./t -m exec/./model --few-shot 1 >other
	refused 'now {"few_shot":1}' assay predict -o run <other
}

@test "each task has its own repeats, and --repeats replaces them all" {
	sums 'repeats: 3'
	echo_task u 2
	both() { assay resolve --task ./t --task ./u | assay expand "$@"; }
	same "$(both | jq -r '"\(.index):\(.task.name)\(.repeat)/\(.total)"' | xargs)" '0:t0/5 1:t1/5 2:t2/5 3:u0/5 4:u0/5'
	same "$(both --repeats 2 | jq -r .repeat | xargs)" '0 1 0 1 0 1'
	same "$(both --limit-instances 2 | jq .total | uniq)" 4
	same "$(both --shard 2/2 | jq .index | xargs)" '1 3'
	assay evaluation create both --task ./t --task ./u -m exec/cat -q
	assay verify both
}

@test "--setting takes any setting, and a task cannot bring an extra_body" {
	sums
	same "$(shown .evaluation.settings --setting top_p=0.9 --setting 'stop=["a","b"]' --setting stop=c)" \
		'{"top_p":0.9,"stop":["a","b","c"]}'
	refused "did you mean 'top_p'" items --task ./t --setting top_pp=1
	refused 'is not KEY=VALUE' items --task ./t --setting top_p
	sums 'settings: {extra_body: {tools: []}}'
	refused 'sampling settings only' items --task ./t
}

@test "options become continuations, after examples that show the right one" {
	quiz 'instruction: "{{q}}:"' 'few_shot: {count: 1, rows: [{q: Grass, c: [green, pink], k: 0}]}'
	same "$(shown '[.solver, .messages[].content, .continuations[].text, .target]')" \
		'["likelihood","Grass: green\n\nSky:"," red"," blue","B"]'
	same "$(shown '[.chat_template, .messages[].content, .continuations[].text]' --chat-template)" \
		'[true,"Grass:","green","Sky:","red","blue"]'
	quiz 'instruction: "{{options}}\n{{q}}:"' "continuation: ' {{option_letter}}'"
	same "$(shown '[.messages[].content, .continuations[].text]')" '["A. red\nB. blue\nSky:"," A"," B"]'
}

@test "an option in the instruction gives each continuation its own context" {
	quiz "instruction: 'The {{option}}'" "continuation: ' {{q}}.'"
	same "$(shown .continuations)" '[{"text":" Sky.","context":"The red"},{"text":" Sky.","context":"The blue"}]'
}

@test "a likelihood task that cannot mean what it says is refused" {
	quiz "instruction: '{{q}}'" "continuation: ' yes'"
	refused 'every option would get the same request' items --task ./t
	quiz "instruction: '{{q}}'" 'solver: reply'
	refused "'solver: reply' does not give" items --task ./t
	quiz "instruction: '{{q}}'" 'settings: {temperature: 0}'
	refused "cannot have 'settings'" items --task ./t
	task "instruction: '{{q}}'" 'verification: {method: likelihood}'
	refused "'continuation' is missing" items --task ./t
	task "instruction: '{{q}}'" "continuation: '{{q}}'" 'verification: {method: perplexity}'
	refused "a perplexity task cannot have 'instruction'" items --task ./t
	task "instruction: '{{q}}'" "continuation: ' {{q}}'" 'verification: {method: exact, target: a}'
	refused 'no reply for its method to score' items --task ./t
}

# requests_of TASK ROW: each context and continuation that a built-in task makes of a row, and the target.
requests_of() {
	echo "$2" >row.jsonl
	items --task "$1" --dataset row.jsonl |
		jq -c '.messages[0].content as $own | [(.continuations[] | (.context // $own) + "|" + .text), .target]'
}

@test "the built-in tasks ask in the customary form" {
	arc='{"question": "Why?", "choices": {"text": ["a", "b"], "label": ["1", "2"]}, "answerKey": "2"}'
	for name in arc-easy arc-challenge; do
		same "$(requests_of $name "$arc")" '["Question: Why?\nAnswer:| a","Question: Why?\nAnswer:| b","B"]'
	done
	same "$(requests_of lambada '{"text": "He said no more"}' | jq -c '.[0]')" '"He said no| more"'
	same "$(requests_of winogrande '{"sentence": "So _ won.", "option1": "Al", "option2": "Bo", "answer": "2"}')" \
		'["So Al| won.","So Bo| won.","B"]'
	same "$(requests_of piqa '{"goal": "Dry", "sol1": "sun", "sol2": "rain", "label": 0}')" \
		'["Question: Dry\nAnswer:| sun","Question: Dry\nAnswer:| rain","A"]'
	same "$(requests_of hellaswag '{"activity_label": "Tea", "ctx_a": "Boil [title] Pour.", "ctx_b": "the CUP",
		"endings": ["[step] fills ", "melts"], "label": "0"}' | tr -d '\n')" \
		'["Tea: Boil. Pour. The cup|  fills","Tea: Boil. Pour. The cup| melts","A"]'
	same "$(requests_of boolq '{"passage": "P.", "question": "is it", "label": 1}')" \
		'["P.\nQuestion: is it?\nAnswer:| no","P.\nQuestion: is it?\nAnswer:| yes","B"]'
	same "$(requests_of openbookqa '{"question_stem": "Ice is", "choices": {"text": ["hot", "cold"], "label": ["A", "B"]}, "answerKey": " B"}')" \
		'["Ice is| hot","Ice is| cold","B"]'
	same "$(requests_of sciq '{"support": " S.", "question": "Q?", "distractor1": "a", "distractor2": "b", "distractor3": "c", "correct_answer": "d"}' |
		jq -c '.[3:]')" '["S.\nQuestion: Q?\nAnswer:| d","D"]'
	same "$(requests_of wikitext '{"page": "A well @-@ known ( old ) one , too"}')" \
		'["|A well-known (old) one, too","A well @-@ known ( old ) one , too"]'
}

@test "MMLU by likelihood shows the five examples of the question's subject" {
	hub
	mkdir -p made/all
	jq -nc '("world_history", "law") as $s | range(5) | {question: "\($s[:1])\(.)", subject: $s, choices: ["p", "q", "r", "s"], answer: (. % 4)}' \
		>made/all/dev.jsonl
	echo '{"question": " Who? ", "subject": "world_history", "choices": ["a", "b", "c", "d"], "answer": 2}' >made/all/test.jsonl
	printf '%s\n' --- '{"configs": [{"config_name": "all", "data_files": [{"split": "dev", "path": "all/dev.jsonl"},
		{"split": "test", "path": "all/test.jsonl"}]}]}' --- | tr -d '\t' >made/README.md
	hub_commit cais/mmlu made
	items --task mmlu-likelihood >item
	prompt=$(jq -r '.messages[].content' item)
	has "$prompt" $'questions (with answers) about world history.\n\nw0\nA. p\nB. q\nC. r\nD. s\nAnswer: A\n\nw1\n'
	has "$prompt" $'Answer: A\n\nWho?\nA. a\nB. b\nC. c\nD. d\nAnswer:'
	same "$(jq -c '[(.shots | length), .continuations[].text, .target]' item)" '[5," A"," B"," C"," D","C"]'
}

@test "the published test sets give the harness's numbers of requests" {
	need_plain_build
	need_data gpt2
	count() { items --task "$1" --dataset "$DATA/gpt2/$2.jsonl.gz" | jq -sc '[length, (map(.continuations[]) | length)]'; }
	same "$(count lambada lambada_openai_test)" '[5153,5153]'
	same "$(count arc-easy arc_easy_test)" '[2376,9501]'
	same "$(count winogrande winogrande_xl_validation)" '[1267,2534]'
}

@test "every member of assay/base is there" {
	same "$(assay task-set info assay/base --json | jq -r '.members[].resolution' | uniq -c | xargs)" '11 resolved'
}
