#!/usr/bin/env bats
# What `task init` makes of rows, and what is said of the other files in a task's folder.
# shellcheck disable=SC2154 # run sets stderr
load common

# init FILE ARGUMENT...: makes ./t afresh from the rows on standard input.
init() {
	rm -rf t
	cat >"$1"
	assay task init t --dataset "$@" >/dev/null
}

rendered() (set -o pipefail && assay resolve --task ./t | assay expand | assay render --strict | jq -rc "$1")
targets() { rendered .target | paste -sd' '; }

# quiz ANSWER...: a table of four options to a question.
quiz() { echo q,a,b,c,d,answer && printf "Which?,${OPTIONS:-w,x,y,z},%s\n" "$@"; }
ROLES=(--input q --target answer '--option='{a,b,c,d})

@test "a column of messages is sent as those messages" {
	serve
	init rows.jsonl --input input --target target \
		<<<'{"input": [{"role": "user", "content": "2+2"}], "target": "4"}'
	assay evaluation create --task ./t --model openai/m --strict
	same "$(requests .body.messages)" '[{"role":"user","content":"2+2"}]'

	init rows.jsonl --input 'the chat' --target key --option c \
		<<<'{"the chat": [{"role": "user", "content": "2+2"}], "c": [3, 4], "key": "B"}'
	has "$(rendered '[.messages[].content, .target]')" '["2+2","A. 3\nB. 4\n\nEnd'
	run -0 init rows.jsonl <<<'{"m": [{"role": "user", "content": "2+2"}, {"role": "assistant", "content": "4"}]}'
	has "$output" "line 1: the messages end with the assistant's"
}

@test "rows that could not be asked or scored are refused by their line, and nothing is written" {
	while IFS='|' read -r row message; do
		refused "$message" init rows.jsonl --input q --target a <<<'{"q": "x", "a": "y"}'$'\n'"$row"
		has "$stderr" 'rows.jsonl: line 2'
		[ ! -e t ]
	done <<-'END'
		{"q": 19.99, "a": "y"}|its value is a float
		{"q": true, "a": "y"}|its value is a boolean
		{"q": ["x", "y"], "a": "y"}|its value is a list
		{"q": {"text": "x"}, "a": "y"}|its value is a mapping
		{"a": "y"}|no column 'q'
		{"q": "x", "a": null}|target
		{"q": "x", "a": |invalid JSON
	END
	refused 'is not a list of messages' init rows.jsonl <<<'{"q": [{"from": "human", "value": "x"}]}'
	refused "line 3: 'answer' is \"7\", which names none" init rows.csv "${ROLES[@]}" < <(quiz 0 7)
	refused "line 3: 'answer' is \"4\"" init rows.csv "${ROLES[@]}" < <(quiz 0 4)
}

@test "answers are read in the way that fits every row" {
	while IFS='|' read -r options answers expected warning; do
		# shellcheck disable=SC2086 # a list of answers
		run -0 init rows.csv "${ROLES[@]}" < <(OPTIONS=$options quiz $answers)
		if [ -n "$warning" ]; then has "$output" "$warning"; else same "$output" ''; fi
		same "$(targets)" "$expected"
	done <<-'END'
		w,x,y,z|0 2|A C
		w,x,y,z|2 1 4|B A D
		w,x,y,z|b D|B D
		w,x,y,z|z x|D B
		w,x,y,z|A 2 4|A B D
		5,6,7,8|6 8|B D
		1,5,7,9|1 0|B A
		w,x,y,z|0.0 2.00|A C
		w,x,y,z|4.0 1.0|D A
		w,x,y,z|(C) [a] B) D.|C A B D
		5,6,7,8|6.0 8.0|B D
		3,2,1,0|0.0 3.0|D A|taken for the options' texts, but could be places that count from 0
		w,x,y,z|1 2|B C|taken for places that count from 0, but could be places that count from 1; if they are, pass --count-from 1
		w,x,y,z|A 2|A B|taken for places that count from 1, but could be places that count from 0
		3,2,1,0|0 3|D A|taken for the options' texts, but could be places that count from 0
	END
	run -0 init rows.csv "${ROLES[@]}" --count-from 1 < <(quiz 1 2)
	same "$output$(targets)" 'A B'
	init rows.jsonl --input q --target a --option c <<<'{"q": "2+2", "c": [3, 4, 5, 6], "a": 4}'
	same "$(targets)" B
	refused 'no use without --option' init rows.csv --input q --count-from 1 < <(quiz 1)
}

@test "many numbered answers that could count from 0 or from 1 are refused" {
	refused 'pass --count-from 1' init rows.csv "${ROLES[@]}" < <(quiz 1 2 3 1 2 3 1 2 3 1 2 3)
	run -0 init rows.csv "${ROLES[@]}" --count-from 1 < <(quiz 1 2 3 1 2 3 1 2 3 1 2 3)
	same "$output$(targets)" 'A B C A B C A B C A B C'
	run -0 init rows.csv "${ROLES[@]}" < <(quiz 1 2 3 1 2 3 1 2 3 1 2 3 0)
	same "$output$(targets)" 'B C D B C D B C D B C D A'
	for key in 1.5 '(C' '()' 10; do
		refused 'names none of the options' init rows.csv "${ROLES[@]}" < <(quiz "$key")
	done
}

@test "options that come with their labels are taken without them" {
	for choices in '{"text": ["x", "y"], "label": ["1", "2"]}' '{"B": "y", "A": "x"}' \
		'[{"label": "A", "text": "x"}, {"label": "B", "text": "y"}]'; do
		printf '{"the question": "?", "choices": %s, "answerKey": "%s"}\n' "$choices" A "$choices" 2 |
			init rows.jsonl --input 'the question' --target answerKey --option choices
		same "$(rendered '[.options[], .target] | add' | paste -sd' ')" 'xyA xyB'
	done
}

@test "files that describe a container are warned of by validate, wherever they are" {
	assay task init d
	mkdir -p d/environment/db d/.devcontainer
	touch d/files/Dockerfile d/dockerfile_check.py d/composer.yaml
	run -0 assay task validate --strict d
	for file in Dockerfile dockerfile Dockerfile.dev db.Dockerfile Containerfile compose.yaml compose.yml \
		compose.override.yaml docker-compose.dev.yml environment/docker-compose.yaml \
		environment/db/Dockerfile .devcontainer/devcontainer.json; do
		touch "d/$file"
		run -0 assay task validate d
		has "$output" "'$file' is ignored: assay builds no container"
		rm "d/$file"
	done
	# A task that needs no sandbox has no use for them.
	echo_task t 1
	touch t/Dockerfile
	run -0 assay task validate t
	lacks "$output" Dockerfile
}

@test "a run warns of them once, and goes on" {
	need_sandbox
	assay task init d
	echo 'FROM python' >d/Dockerfile
	echo 'services: {db: {image: postgres}}' >d/compose.yaml
	run -0 --separate-stderr assay evaluation create --task ./d --model exec/cat --repeats 2
	same "$(grep -c "'Dockerfile', 'compose.yaml' are ignored" <<<"$stderr")" 1
	has "$output" completed
}
