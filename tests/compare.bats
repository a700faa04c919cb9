#!/usr/bin/env bats
load common

# model NAME PATTERN: a program that gets an echo_task's items right, but for those that match.
model() { script "$1" "read -r q; case \$q in $2) echo wrong ;; *) echo \"\$q\" ;; esac"; }
create() { assay evaluation create "$1" --task ./t --model "exec/./$2" --quiet "${@:3}"; }
compared() { assay evaluation compare --json "${@:2}" | jq -c "$1"; }

@test "the published GSM8K solutions: 209 wins, 152 losses, and a gate that tells the direction" {
	need_plain_build
	need_data gsm8k
	serve
	for key in 6b_finetuning 175b_finetuning 175b_verification 6b_verification; do
		rules "$(jq -c --arg key "$key" '{match: .question, content: .[$key].solution}' \
			"$DATA/gsm8k/example_model_solutions.jsonl")"
		assay evaluation create g --task gsm8k --dataset "$DATA/gsm8k/test.jsonl" \
			--model "openai/$key" >summary
	done
	has "$(cat summary)" '0.3904  515/1319, 95% interval 0.3645 to 0.4171'
	same "$(assay evaluation list --json | jq -c 'map(.metrics.passed)')" '[515,742,458,286]'
	a=g/openai/175b_finetuning b=g/openai/6b_verification
	same "$(compared '[.pairs, .wins, .losses, (.difference, .ci95[] | . * 1e4 | round),
		(.p_value * 1e5 | round), (.flipped | length)]' $a $b)" '[1319,209,152,432,151,714,315,361]'
	run -0 assay evaluation compare $a $b --fail-on-regression
	has "$output" '+0.0432, 95% interval +0.0151 to +0.0714'
	has "$output" '0.00315 (exact McNemar): B is better'
	run -1 assay evaluation compare $b $a --fail-on-regression
	has "$output" 'the gate failed: the score dropped by 0.0432, which is significant (p = 0.00315)'
	run -0 assay evaluation compare $a $a --fail-on-regression --max-drop 0
}

@test "five tasks that go from right to wrong fail --max-drop, and are too few for a test" {
	for name in a b c d e; do
		echo_task $name 1
		tasks+=(--task "./$name")
	done
	model wrong '*'
	assay evaluation create n "${tasks[@]}" --model exec/cat -q
	assay evaluation create n "${tasks[@]}" --model exec/./wrong -q
	run -1 assay evaluation compare n~1 n --max-drop 0.1
	has "$output" 'the score dropped by 1.0000, more than --max-drop 0.1'
	run -0 assay evaluation compare n~1 n --fail-on-regression
	has "$output" 'too few items for --fail-on-regression ever to fail'
	same "$(compared '.p_value * 1e4 | round' n~1 n)" 625
	run -0 assay evaluation compare n n~1 --max-drop 0
	run -0 assay evaluation compare n~1 n --max-drop 5
	has "$output" 'cannot drop by more than 5'
}

@test "rows pair by id whatever their order and their task's name, and what differs comes first" {
	echo_task t 10
	model old 'q[01]'
	create a old
	sed -i "s/name: t/name: other/; s/1.0.0/2.0.0/; s/'{{q}}'/\"{{q}}\\\\nThink.\"/" t/task.yaml
	{ tac t/rows.jsonl | sed 1d && echo '{"q":"new","a":"new"}'; } >rows && mv rows t/rows.jsonl
	model new 'q[123]'
	create b new --temperature 0.5
	same "$(compared '[.pairs, .wins, .losses, .only_a, .only_b], (.flipped | map([.index_a, .index_b]))' a b)" \
		$'[9,1,2,1,1]\n[[0,8],[2,6],[3,5]]'
	run -0 assay evaluation compare a b
	for change in 'model: was "exec/./old", now "exec/./new"' 'settings.temperature: was unset, now 0.5' \
		'task version: was "1.0.0", now "2.0.0"' 'dataset contents: was' 'prompt: in 9 items'; do
		has "${output%%  score *}" "$change"
	done
	run -1 assay evaluation compare a b --max-drop 1
	has "$output" "the new run has no score for 1 of the baseline's items"
	same "$(compared .losses a b a | xargs)" '2 0'
	sed -i s/exact/includes/ t/task.yaml
	create other new
	has "$(assay evaluation compare b other)" "the first one's verification.method: was \"exact\""

	echo '{"q":"x","a":"x"}' >t/rows.jsonl
	create c new
	refused 'no scored item in common' assay evaluation compare a c
	refused "there is no run 'nothing'" assay evaluation compare a nothing
}

@test "repeats are compared row by row with a paired t-test" {
	echo_task t 4
	model right none
	# q0 is always wrong, and q1 on its first try.
	script shaky 'read -r q; [ "$q" = q0 ] || { [ "$q" = q1 ] && mkdir seen; } || echo "$q"'
	create a right
	create b shaky --repeats 2
	# The differences are -1, -0.5, 0 and 0: t = -1.567 with 3 degrees of freedom.
	same "$(compared '[.test, .pairs, .losses, (.difference, .p_value, .ci95[] | . * 1e3 | round)]' a b)" \
		'["paired_t",4,2,-375,215,-1137,387]'
	# Four rows that all fall alike do not make the fall certain.
	model wrong '*'
	create c wrong --repeats 2
	same "$(compared '[.difference, (.p_value * 1e3 | round), .ci95]' a c)" '[-1,125,null]'
}

@test "errors are counted in the open, and an incomplete run exits 3 before any gate" {
	echo_task t 4
	model right none
	script broken 'read -r q; [ "$q" != q0 ]'
	create a right
	run -3 create b broken --min-score 0.9
	lacks "$output" 'gate failed'
	same "$(compared '[.pairs, .losses, .errors_a, .errors_b, .unscored]' a b)" '[3,3,0,1,1]'
	run -3 assay evaluation compare a b --max-drop 0.1
	run -3 assay evaluation compare b a --max-drop 0.1
	refused "the run 'b~0' is incomplete" create c right --baseline b~0
}

@test "a regression never becomes the baseline" {
	echo_task t 10
	gate=(--baseline n --max-drop 0.1)
	model m none
	refused "--baseline: there is no run 'n'" create n m "${gate[@]}"
	refused '--max-drop has no run to compare with' create n m --max-drop 0.1
	[ ! -e output ]
	create n m

	model m 'q[01]'
	run -1 create n m "${gate[@]}"
	has "$output" 'the gate failed: the score dropped by 0.2000'
	has "$output" 'Worse in B'
	run -1 create n m "${gate[@]}"
	same "$(assay evaluation get n --json | jq -c '.gate | [.passed, .losses]')" '[false,2]'
	# A drop of exactly the limit passes, silently, and is the next baseline.
	model m q0
	run -0 create n m "${gate[@]}"
	same "$output" ''
	model m 'q[01]'
	same "$(create n m "${gate[@]}" --json | jq -c '[.gate.passed, .comparison.losses]')" '[true,1]'
	assay verify n

	run -1 create n m "${gate[@]}" --limit-instances 9
	has "$output" "no score for 1 of the baseline's items"
	echo '{"q":"x","a":"x"}' >t/rows.jsonl
	refused 'no scored item in common' create n m "${gate[@]}"
}

@test "--min-score fails a run, which is recorded all the same and is no baseline" {
	echo_task t 4
	model m q0
	run -1 create n m --min-score 0.8
	has "$output" 'the score 0.75 is below --min-score 0.8'
	commit=$(assay evaluation get n --json | jq -r .commit)
	same "$(git show "$commit:run_meta.json" | jq -c '.gate | [.passed, .min_score]')" '[false,0.8]'
	refused "no earlier run of 'n' is complete and has not failed a gate" create n m --baseline n
	create n m --min-score 0.75
	run -1 assay evaluation compare n n --min-score 0.8
}
