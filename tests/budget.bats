#!/usr/bin/env bats
# --budget, which counts the judge's calls together with the tested model's.
# shellcheck disable=SC2154 # run sets stderr
load common
load providers

# Each of the model's calls costs 0.1, and each of the judge's 1.
setup() {
	common_setup
	serve
	provider lab 'protocol: openai-chat' "base_url: $SERVER/v1" \
		'prices: {m: {input: 50000, output: 50000}, judge: {input: 500000, output: 500000}}'
	rules '{"sent":"It is right.","content":"VERDICT: PASS","usage":{"prompt_tokens":1,"completion_tokens":1}}' '{}'
	echo_task t 10
	sed -i '$d' t/task.yaml
	echo 'verification: {method: judge, judge: {model: lab/judge, rubric: It is right.}}' >>t/task.yaml
}

create() { assay evaluation create --task ./t -m lab/m -o run -j 1 "$@"; }
items() { assay resolve --task ./t | assay expand | assay render; }
# What the server has been paid, in tenths.
tenths() { jq -s 'map(if .body.model == "judge" then 10 else 1 end) | add' "$SCRATCH/requests"; }
calls_to() { requests .body.model | grep -cx "$1"; }

@test "the model and the judge share the budget, and a resume counts what both have spent" {
	run -3 create --budget 3
	has "$output" 'raise --budget'
	spent=$(tenths)
	[ "$spent" -ge 30 ]
	[ "$spent" -le 40 ]
	run -3 create --budget 3
	same "$(tenths)" "$spent"
	run -0 create --budget 12
	same "$(calls_to m) $(calls_to judge)" '10 10'
	assay verify t
}

@test "--max-cost still leaves the judge out, and says so" {
	run -0 --separate-stderr create --max-cost 1.05
	has "$stderr" "--max-cost does not count the judge's calls; --budget counts every call"
	same "$(tenths)" 110
	run -0 --separate-stderr create --max-cost 2 --budget 20 --fresh
	lacks "$stderr" 'does not count'
}

@test "score counts the replies that come to it, and the judgements that the run has" {
	items | assay predict -m lab/m -o run >replies
	run -3 assay score -o run -j 1 --budget 3 <replies
	has "$output" 'raise --budget'
	judged=$(calls_to judge)
	[ "$judged" -ge 2 ]
	[ "$judged" -le 3 ]
	run -3 assay score -o run -j 1 --budget 2 <replies
	same "$(calls_to judge)" "$judged"
	run -0 assay score -o run --budget 12 <replies
	same "$(calls_to judge)" 10
}

@test "a budget given to predict reaches score through the pipe" {
	items | assay predict -m lab/m -j 1 --budget 3 >replies
	run -3 assay score <replies
	[ "$(calls_to judge)" -le 3 ]
}

@test "a model or a judge without prices is refused before any call" {
	refused "--budget needs the prices of 'openai/m'" create --budget 1 -m openai/m
	refused "--budget needs the prices of 'openai/j'" create --budget 1 --judge-model openai/j
	same "$(calls)" 0
}

@test "a program is free, so the budget is the judge's alone" {
	run -3 create -m exec/cat --budget 3
	same "$(calls_to judge)" 3
}

@test "the tested model waits for a slow judge, so that the budget buys verdicts" {
	rules '{"sent":"It is right.","delay":0.2,"content":"VERDICT: PASS","usage":{"prompt_tokens":1,"completion_tokens":1}}' '{}'
	run -3 create --budget 3
	[ "$(calls_to m)" -le 6 ]
	same "$(jq .passed run/metrics.json)" 3
}
