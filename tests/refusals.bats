#!/usr/bin/env bats
# Bad input gets one message, costs no call and loses nothing.
load common

create() { assay evaluation create --model openai/m "$@"; }

# As `refused`; and the message is one line and a hint, and nothing was called or made.
refused_up_front() {
	refused "$@"
	same "${#stderr_lines[@]} ${stderr_lines[1]:0:5} $(calls)" '2 hint: 0'
	[ ! -e output ]
}

@test "broken YAML, a broken row, a missing file and an unknown task, key or provider" {
	serve
	echo_task t 2
	printf 'name: e\ntask: ./t\nmodel: [open\n' >evaluation.yaml
	refused_up_front 'evaluation.yaml: line ' create --file evaluation.yaml
	printf 'name: e\ntask: ./t\nname: f\n' >evaluation.yaml
	refused_up_front 'evaluation.yaml: line 3' create --file evaluation.yaml
	refused_up_front "'absent.yaml'" create --file absent.yaml
	refused_up_front "did you mean 'arithmetic'" create --task arithmetc
	refused_up_front 'write ./t' create --task t
	refused_up_front "unknown provider 'opnai'" assay evaluation create -t ./t -m opnai/m
	OPENAI_API_KEY='' refused_up_front 'OPENAI_API_KEY is not set' create --task ./t
	echo '{"q": "cut' >>t/rows.jsonl
	refused_up_front 'rows.jsonl: line 3' create --task ./t
	sed -i s/exact/exakt/ t/task.yaml
	head -n 1 t/rows.jsonl >one.jsonl
	refused_up_front "unknown method 'exakt'" create --task ./t --dataset one.jsonl
}

@test "a broken line in a stream is named by each stage, and predict makes no call" {
	serve
	echo_task t 2
	assay resolve --task ./t --model openai/m >entries
	assay expand <entries >items
	assay render <items >prompts
	refused_up_front 'stdin: line 2' assay expand < <(cat entries - <<<'{"a":')
	refused_up_front 'stdin: line 3' assay render < <(cat items - <<<'[1]')
	refused_up_front 'stdin: line 3' assay predict --output output < <(cat prompts - <<<'oops')
	refused_up_front 'stdin: line 1' assay score <<<'{"output": "a", }'
}

@test "success is never reported when nothing ran" {
	serve
	echo_task t 2
	refused_up_front 'no items to answer' assay predict --model openai/m </dev/null
	refused_up_front 'no items to score' assay score </dev/null
	sed -i "s/source: rows.jsonl/&, map: 'select(false)'/" t/task.yaml
	refused_up_front 'has no items' create --task ./t
	echo_task t 2
	rules '{"status":400,"body":{"error":{"message":"not today"}}}'
	run -3 --separate-stderr create --task ./t --quiet
	has "$stderr" '2 of 2 items ended in errors'
	has "$stderr" 'not today'
	rules '{"content":"wrong"}'
	run -0 create --task ./t
	has "$output" '0 passed, 2 failed'
}

# on_own_disk OPTIONS SCRIPT: runs the script with a tmpfs of its own on ./disk.
on_own_disk() {
	mkdir disk
	unshare -rm mount -t tmpfs none disk 2>/dev/null || skip 'mount namespaces are not allowed'
	run --separate-stderr unshare -rm sh -c "mount -t tmpfs -o $1 none disk && $2"
}

@test "a directory that cannot be written is refused before any call" {
	serve
	echo_task t 2
	refused_up_front t/task.yaml/run create --task ./t --output t/task.yaml/run
	on_own_disk ro 'assay evaluation create --task ./t --model openai/m --output disk/run'
	same "$status $(calls)" '2 0'
	has "$stderr" 'Read-only file system'
}

@test "a disk that fills stops the run, and every reply that was paid for is kept" {
	serve
	echo_task t 300
	command='assay evaluation create --task ./t --model openai/m --output disk/run -j 8'
	on_own_disk size=1m "{ $command; echo first \$?; mount --options-mode ignore -o remount,size=9m disk; $command; }"
	same "$status" 0
	has "$stderr" 'No space left on device'
	has "$output" 'first 3'
	has "$output" '300 passed'
	same "$(calls)" 300
}

@test "a full stdout is an error" {
	run -2 sh -c 'assay resolve --task arithmetic >/dev/full'
	has "$output" 'No space left on device'
}
