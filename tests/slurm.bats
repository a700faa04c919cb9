#!/usr/bin/env bats
# Against a real Slurm of one node, on loopback.
load common

setup_file() {
	need_program slurmctld
	need_program munged
	[ "$(id -u)" = 0 ] || skip 'Slurm has to be started by root'
	local conf=$BATS_FILE_TMPDIR/conf

	"$ROOT/tests/server/with-slurm" \
		sh -c 'echo "$SLURM_CONF" >"$1"; while [ -e "$1" ]; do sleep 0.2; done' - "$conf" 3>&- &
	await test -s "$conf"
	SLURM_CONF=$(<"$conf")
	export SLURM_CONF
}

teardown_file() {
	rm -f "$BATS_FILE_TMPDIR/conf"
	wait
}

setup() {
	common_setup
	serve
	echo_task t 9
	rules '{"prompt":"q3","content":"no"}'
}

create() { assay evaluation create n --task ./t --model openai/m "$@"; }
queue_is_empty() { [ -z "$(squeue --noheader)" ]; }

@test "a cancelled shard leaves an incomplete commit, and the same command asks only for the rest" {
	dir="it's 100% a \$(run)"
	rules "{\"prompt\":\"q4\",\"hold\":\"$PWD/go\"}" '{"prompt":"q3","content":"no"}'
	run -0 create --on slurm --shards 3 --output "$dir" --concurrency 1 --detach \
		--rpm 60000 --max-tokens-total 3000 --sbatch=--time=5
	[[ $output =~ Slurm\ job\ ([0-9]+) ]]
	array=${BASH_REMATCH[1]}
	same "$(jq -c '.evaluation | [.rpm, .max_tokens_total]' "$dir"/slurm-shards/*.jsonl | uniq)" \
		'[20000,1000]'
	await calls_reach 8
	same "$(squeue --noheader --jobs "${array}_2" --format %l)" 5:00
	refused "still has jobs in Slurm's queue" create --output "$dir" --fresh

	scancel "${array}_2"
	scancel --full --signal KILL "${array}_2" || true
	await queue_is_empty
	has "$(git log --format=%s assay/runs/n/openai-m)" 'incomplete'

	touch go
	forget_calls
	run -0 create --on slurm --shards 2 --output "$dir"
	has "$output" '8/9'
	lacks " $(requests .prompt | xargs) " ' q1 '
	[ "$(calls)" -le 2 ]
	same "$(git rev-list --count assay/runs/n/openai-m)" 2
	create --quiet --output plain
	cmp "$dir/metrics.json" plain/metrics.json
}

@test "a requeued shard goes on from its stored replies" {
	rules "{\"prompt\":\"q4\",\"hold\":\"$PWD/never\",\"times\":1}"
	create --on slurm --shards 1 --concurrency 1 --detach
	await calls_reach 5
	job=$(squeue --noheader --states RUNNING --format %i)
	scontrol requeue "$job"
	await queue_is_empty
	same "$(requests .prompt | sort | xargs)" 'q0 q1 q2 q3 q4 q4 q5 q6 q7 q8'
	has "$(git log --format=%s assay/runs/n/openai-m)" '(9 of 9)'
}

@test "list, wait and cancel act on the jobs, and nothing else may take the run from them" {
	rules "{\"prompt\":\"q4\",\"hold\":\"$PWD/never\"}"
	create --on slurm --shards 1 --concurrency 1 --detach --output run
	await calls_reach 5
	refused 'still has jobs' assay record run
	same "$(assay evaluation list --json | jq -r '.[].status')" running
	run -3 assay evaluation wait n --timeout-sec 0
	has "$output" 'still going'
	# While the controller does not answer, the run has not ended.
	mkdir silent && script silent/squeue 'exit 1'
	same "$(PATH=$PWD/silent:$PATH assay evaluation get n --json | jq -r .status)" running

	run -0 assay evaluation cancel n --json
	same "$(jq -c '[.status, .metrics.passed, .commit != null]' <<<"$output")" '["partial",4,true]'
	same "$(calls)" 5

	rules
	create --on slurm --shards 2 --detach --output run --no-record
	assay evaluation wait run
	same "$(calls)" 10
	await queue_is_empty
	create --output run --quiet
	same "$(calls)" 19
}

@test "shards share what is left of a budget, and record finds their replies if no job merged them" {
	later=(--on slurm --shards 2 --detach --sbatch=--begin=now+1hour --output run)
	create "${later[@]}"
	refused 'still has jobs' assay merge --output run
	refused 'has been split' assay predict --model openai/m --output run <run/snapshot.jsonl
	scancel --user root
	await queue_is_empty
	first=$OPENAI_BASE_URL
	serve
	assay predict --output run/slurm-shards/1 <run/slurm-shards/1.jsonl >/dev/null
	assay record run
	same "$(jq -r '.endpoint, .earlier_endpoints[]' run/run_meta.json | xargs)" "$first $OPENAI_BASE_URL"
	same "$(jq -c '[.scored, .missing]' run/metrics.json)" '[5,4]'

	spent=$(jq '.usage | .input_tokens + .output_tokens' run/metrics.json)
	create "${later[@]}" --max-tokens-total $((spent + 2)) --rpm 1
	scancel --user root
	same "$(jq -c '.evaluation | [.rpm, .max_tokens_total]' run/slurm-shards/*.jsonl | uniq | xargs)" \
		"[0.5,$((spent + 1))] [0.5,1]"
	await queue_is_empty
}

@test "what sbatch refuses is said, and nothing is called" {
	refused 'sbatch failed' create --on slurm --shards 2 --sbatch=--partition=none
	has "$stderr" 'nvalid partition'
	same "$(calls):$(squeue --noheader)" 0:
}

@test "the user's defaults for Slurm's programs neither hide the jobs nor keep the key from them" {
	export SQUEUE_PARTITION=none SQUEUE_STATES=COMPLETED SCANCEL_PARTITION=none SBATCH_EXPORT=NONE \
		SBATCH_WAIT=1 SBATCH_ARRAY_INX=1-3
	run -0 create --on slurm --shards 2
	has "$output" '8/9'
	same "$(requests .headers.authorization | uniq -c | xargs)" "9 Bearer $OPENAI_API_KEY"

	rules "{\"hold\":\"$PWD/never\"}"
	create --on slurm --shards 1 --concurrency 1 --detach
	await calls_reach 10
	unset SQUEUE_PARTITION SQUEUE_STATES
	same "$(squeue --noheader --array --format %j | grep -c merge)" 1
	assay evaluation cancel n
	await queue_is_empty
}
