#!/usr/bin/env bats
# The methods `likelihood` and `perplexity`, on records that already have their likelihoods.
load common

# score RULE JQ: scores the records that the filter makes into `scored` and m.json. Each has its
# log-likelihoods in `l`, and may list the greedy ones' places in `g`.
score() {
	jq -nc --argjson rule "$1" "$2"' | (.g // []) as $g | {output: "", verification: $rule,
		likelihoods: [.l | to_entries[] | {logprob: .value, tokens: 1, greedy: (.key | IN($g[]))}]} + .' >records
	assay score --metrics m.json <records >scored
}

checks() { jq -c '[.checks[] | .score]' scored | paste -sd ' '; }
figures() { jq -c "$1"' | walk(if type == "number" then . * 1e4 | round / 1e4 else . end)' m.json; }

# stored FILE RULE JQ: the same for the harness's own log, whose verdicts come along as `theirs`.
stored() {
	need_data "loglik/$1"
	zcat "$DATA/loglik/$1" | score "$2" "inputs | $3"
}
disagreements() { jq -s 'map(select(.theirs != [.checks[] | select(.status) | .score])) | length' scored; }

@test "the harness's stored WinoGrande values give its 990 of 1,267" {
	stored winogrande_mistral7b.jsonl.gz '{"method": "likelihood", "metrics": "acc"}' \
		'{l: [.logit_0, .logit_1], options: [.prompt_0, .prompt_1], target: .truth,
		theirs: [if .acc == "True" then 1 else 0 end]}'
	same "$(figures '[.passed, .scored]') $(disagreements)" '[990,1267] 0'
}

@test "its stored classification gives 311 of 609, its standard error and its F1" {
	stored samples_bias_classification.jsonl.gz \
		'{"method": "likelihood", "metrics": ["acc", "acc_norm", "binary_f1"]}' \
		'{l: [.filtered_resps[][0] | tonumber], options: .doc.choices, target, theirs: [.acc, .acc_norm]}'
	same "$(figures '[.passed, .scored, .checks.acc_norm.passed]') $(disagreements)" '[311,609,311] 0'
	zcat "$DATA/loglik/results_bias_classification.json.gz" | jq '.results[]' >theirs.json
	jq -e --slurpfile t theirs.json '$t[0] as $t | .corpus.binary_f1 as $f |
		($f.value - $t["f1,none"] | fabs) < 1e-15 and (.stderr - $t["acc_stderr,none"] | fabs) < 1e-15 and
		(($f.ci95[1] - $f.ci95[0]) / 3.92 / $t["f1_stderr,none"] - 1 | fabs) < 0.1' m.json
}

@test "its stored MathQA values give 2 of 16, and 3 by length" {
	stored mathqa_16.jsonl.gz '{"method": "likelihood", "metrics": ["acc", "acc_norm"]}' \
		'{l: [.filtered_resps[][0]], options: .choices, target: (.doc.correct | ascii_upcase),
		theirs: [.acc, .acc_norm]}'
	same "$(figures '.checks | map_values([.passed, .scored])') $(disagreements)" \
		'{"acc":[2,16],"acc_norm":[3,16]} 0'
}

@test "acc goes by the sum, acc_norm by characters and acc_bytes by bytes" {
	score '{"method": "likelihood"}' '{options: ["a", "bbbb", "ééé"], l: [-2, -4, -4], target: ("A", "B", "C")}'
	same "$(checks)" '[1,0,0] [0,1,0] [0,0,1]'
	same "$(jq -c '[.status, .score, .scored_output, [.checks[].name]]' scored | head -1)" \
		'["passed",1,"A",["acc","acc_norm","acc_bytes"]]'
	same "$(figures 'has("corpus")')" false
}

@test "the first metric that is a check gives the score and the answer" {
	score '{"method": "likelihood", "name": "n", "metrics": ["mcc", "acc_norm", "acc"]}' \
		'{options: ["a", "bbbb"], l: [-2, -4], target: "B"}'
	same "$(jq -c '[.status, .scored_output, [.checks[].name]]' scored)" '["passed","B",["n.mcc","n.acc_norm","n.acc"]]'
	same "$(figures '[.checks, .corpus] | map(keys)')" '[["n.acc","n.acc_norm"],["n.mcc"]]'
}

@test "a tie goes to the first option, and an empty option is divided by zero as in numpy" {
	score '{"method": "likelihood"}' '{options: ["a", "b"], l: [-1, -1], target: ("A", "B")},
		{options: ["", "b"], l: [-1, -9], target: "B"}, {options: ["a", ""], l: [0, 0], target: "B"}'
	same "$(checks)" '[1,1,1] [0,0,0] [0,1,1] [0,1,1]'
}

@test "a target is a letter, an index or a list, and an empty list is never right" {
	score '{"method": "likelihood", "metrics": "acc"}' \
		'{options: ["a", "b", "c"], l: [-3, -1, -2], target: (1, "1", ["A", 1], [0, "C"], [])},
		{options: [range(30) | tostring], l: [range(30) - 30], target: 29}'
	same "$(checks)" '[1] [1] [1] [0] [0] [1]'
	same "$(jq -r .scored_output scored | tail -1)" 29
}

@test "exact_match asks whether a right option is greedy, and acc_mutual_info discounts the usual" {
	score '{"method": "likelihood", "metrics": ["exact_match", "acc_mutual_info", "acc"]}' \
		'{options: ["a", "b"], l: [-1, -2, -1, -5], g: [0, 3], target: ("A", "B", ["B", "A"])}'
	same "$(checks)" '[1,0,1] [0,1,0] [1,1,1]'
}

@test "without options an item is right if it is greedy, and perplexity goes by item" {
	score '{"method": "likelihood"}' '{l: [-1], g: [0]}, {l: [-3]}'
	same "$(figures '[.mean, (.checks | keys), (.corpus.perplexity | .value, .items, .lower_is_better)]')" \
		'[0.5,["acc"],7.3891,2,true]'
	same "$(jq -c '[.scored_output, .checks[1]]' scored | head -1)" \
		'[null,{"name":"perplexity","status":null,"score":null,"figure":"perplexity","counts":{"logprob":-1}}]'
}

@test "perplexity sums over all texts, and counts words as the harness does" {
	score '{"method": "perplexity"}' '{l: [-10], continuations: [{text: " a\u00a0é\u001f\n"}]},
		{l: [-2], continuations: [{text: "x"}], target: "one two"}'
	same "$(jq -c '[.status, .score, .checks[0].counts.words, .checks[1].counts.bytes]' scored | paste -sd ' ')" \
		'["unscored",null,4,8] ["unscored",null,2,7]'
	same "$(figures '[.mean, .complete, (.corpus | map_values(.value))]')" \
		'[null,true,{"word_perplexity":7.3891,"byte_perplexity":2.2255,"bits_per_byte":1.1542}]'
}

@test "a figure that cannot be computed is null" {
	score '{"method": "perplexity"}' '{l: [-1000], target: ""}'
	same "$(figures '[.corpus[] | .value, .ci95] | unique')" '[null]'
}

@test "a reply without usable likelihoods is an error, and counts towards no figure" {
	run score '{"method": "likelihood"}' '{l: [-1]}, {l: [-1, -2]}, {l: [null]}, {l: [], likelihoods: null}'
	same "$(jq -r '.error.message // .status' scored)" "failed
the reply has 2 'likelihoods', but 1 are needed
likelihood 1 has no finite 'logprob'
the reply has no 'likelihoods'; this method scores only the replies of 'solver: likelihood'"
	same "$(figures '[.errors, .corpus.perplexity.items]')" '[3,1]'
}

@test "rules and items that cannot be scored are refused" {
	two='{options: ["a", "b"], l: [-1, -2], target: "A"}'
	refused "unknown metric 'f1'" score '{"method": "likelihood", "metrics": "f1"}' "$two"
	refused "unknown metric 'acc'" score '{"method": "perplexity", "metrics": "acc"}' "$two"
	refused "'metrics' is empty" score '{"method": "likelihood", "metrics": []}' "$two"
	refused "has 'acc' twice" score '{"method": "likelihood", "metrics": ["acc", "acc"]}' "$two"
	refused "does not take 'extract'" score '{"method": "likelihood", "extract": "x"}' "$two"
	refused 'without options' score '{"method": "likelihood", "metrics": "perplexity"}' "$two"
	refused "'acc_norm' needs options" score '{"method": "likelihood", "metrics": "acc_norm"}' '{l: [-1]}'
	refused '"C" is none of the 2 options' score '{"method": "likelihood"}' "$two"' | .target = "C"'
	refused 'null is none of the 2 options' score '{"method": "likelihood"}' "$two"' | del(.target)'
	refused 'needs 2 options' score '{"method": "likelihood", "metrics": "binary_f1"}' "$two"' | .options += ["c"]'
	refused 'needs one right option' score '{"method": "likelihood", "metrics": "mcc"}' "$two"' | .target = []'
	refused 'but needs 4' score '{"method": "likelihood", "metrics": "acc_mutual_info"}' \
		"$two"' | .continuations = [{text: "a"}, {text: "b"}]'
	refused 'are counted is' score '{"method": "perplexity"}' '{l: [-1]}'
}
