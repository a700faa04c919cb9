#!/usr/bin/env bats
# Figures that are no mean over items: their totals and gates in a pipe. The likelihoods are made up
# by jq, so no model is needed.
load common

setup() {
	common_setup
	task texts 40 '{text: ("word " * (1 + . % 7) + "t\(.)"), kind: (. % 2)}' \
		"continuation: '{{text}}'" 'verification: {method: perplexity}' 'group_by: [kind]'
	task pairs 40 '{q: "q\(.)", a: "yes", b: "no", gold: (. % 2)}' "instruction: '{{q}}'" \
		'options: {from: [a, b], answer_index: gold}' \
		'verification: {method: likelihood, metrics: [acc, binary_f1, mcc]}'
}

# task NAME COUNT ROW LINE...: ROW is a jq filter that makes a row from its number.
task() {
	mkdir -p "$1"
	printf '%s\n' "name: $1" 'version: 1.0.0' 'dataset: {source: rows.jsonl, id: n}' "${@:4}" >"$1/task.yaml"
	jq -nc "range($2) | {n: .} + $3" >"$1/rows.jsonl"
}

# A text costs RATE for each word, and a little more. An option is preferred if it is right, but for
# every fifth row.
answer() {
	jq -c --argjson rate "$1" '.row as $row | . + {model: "made/up", output: "", likelihoods: (
		if .options then [0, 1 | if (. == $row.gold) != ($row.n % 5 == 0) then -1 else -2 end]
		else [-$rate * ($row.text | split(" ") | length) - $row.n % 3] end
		| map({logprob: ., tokens: 2, greedy: false}))}'
}

items() { assay resolve "$@" | assay expand | assay render; }
totals() { assay score --metrics m.json "$@" >/dev/null; }
rounded() { jq -c "$1"' | walk(if type == "number" then . * 1e4 | round / 1e4 else . end)' m.json; }

@test "the run, each task and each group have their own figures, whatever the order of the items" {
	items --task ./texts --task ./pairs | answer 2 >records
	totals <records
	same "$(rounded '[.scored, .unscored, .measured, .mean, (.corpus | map_values(.primary))]')" \
		'[40,40,40,0.8,{"word_perplexity":true,"byte_perplexity":false,"bits_per_byte":false,"binary_f1":false,"mcc":false}]'
	same "$(rounded '.tasks.pairs.corpus | map_values(.value)')" '{"binary_f1":0.8,"mcc":0.6}'
	for kind in 0 1; do
		jq -se --argjson kind $kind --slurpfile m m.json 'map(select(.row.kind == $kind)) |
			(map(.likelihoods[0].logprob) | -add) / (map(.row.text | split(" ") | length) | add) | exp
			| . - $m[0].tasks.texts.groups.kind["\($kind)"].corpus.word_perplexity.value | fabs < 1e-12' records
	done
	mv m.json first.json
	tac records | totals
	cmp first.json m.json
}

@test "the interval is as wide as the standard error says, and copies of a row do not narrow it" {
	texts() {
		jq -nc "range(400) as \$n | range($1) | "'{row_id: "\($n)", output: "", verification: {method: "likelihood"},
			likelihoods: [{logprob: (if $n % 2 == 0 then -1 else -3 end)}]}' | totals
		rounded '.corpus.perplexity | [.value, .ci95]'
	}
	once=$(texts 1)
	# The mean of the log-likelihoods is -2, with a standard error of 1/20.
	jq -e '.[0] == 7.3891 and (.[1] | map(log) | (.[0] - 1.902 | fabs) < 0.012 and (.[1] - 2.098 | fabs) < 0.012)' <<<"$once"
	same "$(texts 5)" "$once"
}

@test "mcc takes more than two options, and is 0 where one option is always chosen" {
	chosen() {
		jq -nc "$1"' | {output: "", options: ["a", "b", "c"], target: .[0], likelihoods: [range(3) as $i |
			{logprob: (if $i == .[1] then -1 else -2 end)}], verification: {method: "likelihood", metrics: "mcc"}}' | totals
		rounded .corpus.mcc.value
	}
	# (4 * 6 - 12) / sqrt((36 - 12) * (36 - 14))
	same "$(chosen '([0, 0], [0, 1], [1, 1], [1, 1], [2, 2], [2, 0])')" 0.5222
	same "$(chosen '([0, 1], [1, 1], [2, 1])')" 0
}

@test "--min-score goes by the first metric, and knows whether lower is better" {
	items --task ./texts | answer 2 >records
	totals --min-score 9.1 <records
	run -1 totals --min-score 9 <records
	has "$output" 'word_perplexity 9.02501 is above --min-score 9, and lower is better'
	jq -c '.verification.metrics = ["bits_per_byte", "word_perplexity"]' records | totals --min-score 0.7

	items --task ./pairs | answer 0 | jq -c '.verification.metrics = ["mcc"]' >records
	totals --min-score 0.6 <records
	run -1 totals --min-score 0.7 <records
	has "$output" 'mcc 0.6 is below --min-score 0.7'
}

@test "a perplexity too large for a number fails a gate" {
	items --task ./texts | answer 1000 >records
	run -1 totals --min-score 1e9 <records
	has "$output" 'the run has no value for word_perplexity'
}
