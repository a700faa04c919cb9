#!/usr/bin/env bats
# Whole runs by likelihood: no value is lost or bought twice, and shards and verify agree.
load common
load base-model

setup() {
	common_setup
	mkdir choice text
	cat >choice/task.yaml <<-'EOF'
		name: choice
		version: 1.0.0
		instruction: '{{q}}'
		dataset: {source: rows.jsonl}
		options: {from: [a, b, c], answer_index: gold}
		verification: {method: likelihood}
	EOF
	jq -nc 'range(8) | {q: "q\(.)", a: "cat sat", b: "dog\(.)", c: "the cat", gold: (. % 3)}' >choice/rows.jsonl
	cat >text/task.yaml <<-'EOF'
		name: text
		version: 1.0.0
		continuation: '{{text}}'
		dataset: {source: rows.jsonl}
		verification: {method: perplexity}
	EOF
	jq -nc 'range(4) | {text: "\(.) the cat sat \([range(20)] | join(" "))"}' >text/rows.jsonl
}

# create TASK DIR [FLAG]...
create() { assay evaluation create --task "./$1" -m "$MODEL" --output "$2" "${@:3}"; }
values() { jq -c .likelihoods "$1"/prediction_*.json; }

@test "after kill -9 the continuations that had arrived are not asked for again" {
	serve_base llama.cpp
	create choice whole -j 1
	scored .pieces >all
	forget_calls
	# The probe's, the first item's five, and the second's first two, which end its first option.
	fault "{\"after\": $((1 + $(grep -c '"q","0"' all) + 2)), \"hold\": true}"
	background assay evaluation create --task ./choice -m "$MODEL" --output run -j 1 --limit-instances 8
	await test -e "$SCRATCH/fault.held"
	kill -9 "$PID"
	wait "$PID" || true
	rm "$SCRATCH/fault"
	[ "$(cat run/error_*.json | jq '[.turns[0].reply.likelihoods[].tokens] | max')" -gt 0 ]
	create choice run -j 1 --limit-instances 8
	same "$(values run)" "$(values whole)"
	same "$(scored .pieces | sort -u)" "$(sort -u all)"
	same "$(scored 'select(.pieces[2:] == [" cat"]).pieces' | sort | uniq -d)" ''
	assay verify run
}

@test "a failure in the middle of a text keeps every value so far, with what it cost" {
	serve_base llama.cpp --context 32
	create text whole
	scored .pieces | sort >all
	forget_calls
	fault '{"after": 40, "status": 400}'
	run -3 create text run
	rm "$SCRATCH/fault"
	create text run
	same "$(scored .pieces | sort)" "$(<all)"
	same "$(jq -c '[.likelihoods, .usage]' run/prediction_*)" "$(jq -c '[.likelihoods, .usage]' whole/prediction_*)"
}

@test "a budget stops the run, and raising it buys only the rest" {
	serve_base llama.cpp --context 32
	create text whole
	scored .pieces | sort >all
	forget_calls
	run -3 create text run --max-tokens-total 300
	has "$output" 'the budget of 300 tokens is spent'
	[ "$(scored .path | wc -l)" -lt 50 ]
	create text run --max-tokens-total 100000
	same "$(scored .pieces | sort)" "$(<all)"
	cmp run/metrics.json whole/metrics.json
}

@test "shards merge to the bytes of a whole run, which verifies and resumes with no server" {
	serve_base vllm --context 32
	for task in choice text; do
		create "$task" "$task-whole"
		create "$task" "$task-1" --shard 1/2
		create "$task" "$task-2" --shard 2/2
	done
	stop_started
	for task in choice text; do
		assay merge "$task-1" "$task-2" --output "$task-merged"
		cmp "$task-merged/metrics.json" "$task-whole/metrics.json"
		assay verify "$task-merged"
		assay resolve --task "./$task" -m "$MODEL" | assay expand | assay render |
			assay predict --output "$task-whole" >/dev/null
	done
	sed -i 's/"logprob":-/&1/' text-merged/prediction_1.json
	run -1 assay verify text-merged
}

@test "windows of different lengths never meet in one run" {
	serve_base vllm --context 32
	create text one --shard 1/2
	fault '{"after": 6, "status": 400}'
	run -3 create text run -j 1
	same "$(jq .max_length run/run_meta.json)" 30
	rm "$SCRATCH/fault"
	serve_base vllm --context 40
	run -3 create text run
	has "$output" 'read 30 tokens at once, and at this server it would read 38'
	run -3 assay evaluation retry run
	has "$output" 'read 30 tokens at once'
	same "$(scored .path)" ''
	create text two --shard 2/2
	refused max_length assay merge one two --output merged
}

@test "the pipe makes the same run, and records its windows" {
	serve_base vllm --context 32
	create text whole
	assay resolve --task ./text -m "$MODEL" --output run | assay expand | assay render |
		assay predict --output run | assay score --output run >/dev/null
	cmp run/metrics.json whole/metrics.json
	same "$(jq .max_length run/run_meta.json)" 30
}

@test "contexts that were cut are counted in the summary and shown with their items" {
	serve_base vllm
	printf '%s\n' '{"q": "1 2 3 4 5 6 7 8 9 1 2 3\n", "a": "cat", "b": "dog", "c": "sat", "gold": 0}' >>choice/rows.jsonl
	run -0 create choice cut --setting max_length=12 --setting truncate=true
	has "$output" '1 with the start of the context cut off'
	same "$(jq -c '[.contexts_cut, .truncated]' cut/metrics.json)" '[1,0]'
	run -0 assay evaluation get-sample choice/8
	has "$output" "context cut by $(jq '.likelihoods[0].truncated' cut/prediction_8.json)]"
	has "$output" '[context, which ends in white space]'
	run -0 assay evaluation get-sample choice/0
	lacks "$output" 'context cut'
	has "$output" '[context]'
	assay verify choice
}

@test "a continuation that cannot be filled is refused before any call" {
	serve_base vllm
	sed -i 's/{{text}}/{{txt}}/' text/task.yaml
	refused 'the continuation is missing: {{txt}} cannot be filled' create text run
	same "$(scored .pieces)" ''
}
