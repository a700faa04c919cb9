#!/usr/bin/env bats
# shellcheck disable=SC2154 # run sets $stderr
load common
load reading

# The second row's target is wrong.
faulty_run() {
	answering t <<-'END'
		{"said": "4", "target": "4"}
		{"said": "5", "target": "55"}
		{"said": "It is 6.", "target": "6"}
		{"said": "7", "target": "7"}
	END
	create t "$@"
	rm called
}

verdicts() { assay evaluation export "$1" | jq -r .status | xargs; }

@test "a mended target flips its verdict without a call, and both runs verify" {
	faulty_run
	old=$(assay evaluation get t --json)
	sed -i 's/"55"/"5"/' t/rows.jsonl
	rm model
	run -0 assay evaluation rescore t --task ./t
	has "$output" 'The score was 0.5000 and is 0.7500; 1 verdict flipped'
	[[ $output =~ 1\ +t\ +[0-9a-f]+\ +failed\ +passed ]]
	same "$(verdicts t)/$(verdicts t~1)" 'passed passed failed passed/passed failed failed passed'
	same "$(assay evaluation get t --json | jq -c '[.rescore.of, .run_date]')" "$(jq -c '[.run_id, .run_date]' <<<"$old")"
	assay verify t
	assay verify t~1
	lacks "$(assay evaluation list)" TREND
}

@test "a mended rule applies to rows that came from --dataset, in a clone without them" {
	printf '%s\n' '{"said": "So 8.", "target": "8", "topic": "a"}' >other.jsonl
	faulty_run --dataset other.jsonl
	git clone -q . ../clone
	sed -i s/exact/number/ t/task.yaml
	cd ../clone
	run -0 --separate-stderr assay evaluation rescore t --task ../work/t --json
	same "$(jq -c '[.metrics.total, .flipped[].after.status]' <<<"$output")" '[1,"passed"]'
}

@test "replies follow their prompts when rows are moved, doubled and removed" {
	faulty_run --repeats 2
	tac t/rows.jsonl | sed '/It is/d; s/"55"/"5"/' >mended.jsonl
	run -0 --separate-stderr assay evaluation rescore t --dataset mended.jsonl --json
	same "$(jq -c '[.rescore | .kept, .changed, .dropped], [.flipped[] | .index]' <<<"$output")" $'[6,0,2]\n[2,3]'
	same "$(assay evaluation export t | jq -r .output | xargs)" '7 7 5 5 4 4'
	assay verify t
	cat mended.jsonl mended.jsonl >twice.jsonl
	refused 'no stored reply answers 6 of the 12 items' assay evaluation rescore t --dataset twice.jsonl
	[ ! -e called ]
}

@test "a limited or sampled run keeps its items, though every target is mended" {
	seq 30 | jq -c '{said: tostring, target: "wrong"}' | answering t
	sed 's/"said":\("[0-9]*"\),"target":"wrong"/"said":\1,"target":\1/' t/rows.jsonl >mended.jsonl
	for cut in --sample --limit-instances; do
		create t "$cut" 4
		assay evaluation rescore t --dataset mended.jsonl
		same "$(verdicts t)" 'passed passed passed passed'
		same "$(assay evaluation export t | jq .output)" "$(assay evaluation export t~1 | jq .output)"
	done
}

@test "a changed prompt is refused, and --predict-changed asks for it alone" {
	faulty_run
	sed -i 's/It is 6./6/' t/rows.jsonl
	refused 'no stored reply answers 1 of the 4 items' assay evaluation rescore t --task ./t
	has "$stderr" 'the first is item 2, from rows.jsonl: line 3'
	refused 'say so: --model exec/./model' assay evaluation rescore t --task ./t --predict-changed
	refused 'from one model' assay evaluation rescore t --task ./t --predict-changed --model exec/cat
	same "$(assay evaluation list --json | jq length)" 1
	assay evaluation rescore t --task ./t --predict-changed --model exec/./model
	same "$(wc -l <called):$(verdicts t)" '1:passed failed passed passed'
	assay verify t
}

@test "an error stays an error, and rescoring what has not changed records nothing" {
	printf '%s\n' '{"said": "crash", "target": "1"}' '{"said": "So 2.", "target": "2"}' | answering t
	create t
	run -3 assay evaluation rescore t
	has "$output" 'nothing is recorded'
	same "$(assay evaluation list --json | jq length)" 1
	sed -i s/exact/number/ t/task.yaml
	run -3 assay evaluation rescore t --task ./t
	same "$(verdicts t)" 'infra_error passed'
}

@test "one task of several is mended, and the others stay" {
	echo '{"said": "So 1.", "target": "1"}' | answering u
	faulty_run --task ./u
	sed -i s/exact/number/ t/task.yaml u/task.yaml
	assay evaluation rescore t --task ./u
	same "$(verdicts t)" 'passed failed failed passed passed'
	echo_task v 1
	refused "the run has no task named 'v'" assay evaluation rescore t --task ./v
	assay verify t
}

@test "the judge is asked only about the item whose target was mended" {
	serve
	rules '{"match": "wrong", "content": "VERDICT: FAIL"}' '{"content": "VERDICT: PASS"}'
	printf '{"said": "%s", "target": "%s"}\n' plum plum pear wrong |
		answering t "judge, target: '{{target}}', judge: {model: openai/j, rubric: The same fruit.}"
	create t
	forget_calls
	sed -i s/wrong/pear/ t/rows.jsonl
	assay evaluation rescore t --task ./t
	same "$(calls):$(verdicts t~1):$(verdicts t)" '1:passed failed:passed passed'
	assay verify t
}

@test "another judge scores the replies that the first could not, and the model is not asked" {
	echo '{"said": "plum"}' | answering t 'judge, judge: {rubric: A fruit.}'
	script vague 'echo Hard to say.'
	script sure 'echo VERDICT: PASS'
	create t --judge-model exec/./vague
	rm called
	refused --judge-model assay evaluation rescore t
	assay evaluation rescore t --judge-model exec/./sure
	same "$(verdicts t~1):$(verdicts t)" infra_error:passed
	[ ! -e called ]
	assay verify t
}

@test "a flag's value can be mended, but not what went into the sandbox" {
	need_sandbox
	serve
	rules '{"content": "Done.", "script": ["cp note /tmp/flag"]}'
	mkdir -p t/files
	echo plum >t/files/note
	printf '%s\n' 'name: t' 'version: 1.0.0' 'instruction: Go.' \
		'verification: {method: flag, path: /tmp/flag, value: plump}' >t/task.yaml
	assay evaluation create --task ./t --model openai/m
	sed -i s/plump/plum/ t/task.yaml
	assay evaluation rescore t --task ./t
	same "$(verdicts t~1):$(verdicts t)" failed:passed
	echo pear >t/files/note
	refused 'no stored reply answers 1 of the 1 items' assay evaluation rescore t --task ./t
}

@test "a run that failed its gate does not become a baseline by being rescored" {
	echo '{"said": "So 1.", "target": "1"}' | answering t
	run -1 assay evaluation create --task ./t --model exec/./model --min-score 1
	sed -i s/exact/number/ t/task.yaml
	assay evaluation rescore t --task ./t
	has "$(assay evaluation list --limit 1)" 'rescored, gate failed'
	assay evaluation rescore t --predict-changed --model exec/./model
	same "$(assay evaluation get t --json | jq .gate.passed)" false
}

@test "rows in a manifest, inline in a task, and behind a map can all be mended" {
	answering t </dev/null
	head -3 t/task.yaml >plain
	{ cat plain && echo 'verification: {method: exact}'; } >t/task.yaml
	printf '%s\n' 'name: m' 'model: exec/./model' \
		'dataset: {rows: [{task_name: ./t, said: So 1., target: 1}]}' >evaluation.yaml
	assay evaluation create --file evaluation.yaml
	sed -i s/exact/number/ t/task.yaml
	assay evaluation rescore m --task ./t
	same "$(verdicts m~1):$(verdicts m)" failed:passed

	echo "dataset: {rows: [{said: '1', n: 2}], map: '.target = .n + 1'}" >>t/task.yaml
	create t
	sed -i 's/n + 1/n - 1/' t/task.yaml
	assay evaluation rescore t --task ./t
	same "$(verdicts t~1):$(verdicts t)" failed:passed

	echo '{"said": "3", "n": 2}' >other.jsonl
	create t --dataset other.jsonl
	sed -i 's/n - 1/n + 1/' t/task.yaml
	refused 'pass their file again' assay evaluation rescore t --task ./t
	assay evaluation rescore t --task ./t --dataset other.jsonl
	same "$(verdicts t~1):$(verdicts t)" failed:passed
}

@test "an edited row that keeps its id is counted as asked again, and its verdict as flipped" {
	printf '{"id": %s, "said": "%s", "target": "yes"}\n' 1 yes 2 yes | answering t
	sed -i 's/source: rows.jsonl/&, id: id/' t/task.yaml
	create t
	sed -i '2s/"said":"yes"/"said":"no"/' t/rows.jsonl
	run -0 assay evaluation rescore t --task ./t --model exec/./model --predict-changed
	has "$output" '1 new or changed item was asked for, and 1 verdict flipped'
	has "$output" '1 items kept, 1 new or changed, 0 left out'
}
