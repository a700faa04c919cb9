#!/usr/bin/env bats
load common

# entries COUNT: resolves a task of so many rows into entries.jsonl.
entries() {
	echo_task t "$1"
	assay resolve --task ./t >entries.jsonl
}

expanded() { assay expand "${@:2}" <entries.jsonl | jq -rc "$1" | paste -sd' '; }

@test "repeats are items of their own, and a limit counts rows" {
	entries 3
	same "$(expanded '"\(.index):\(.row.q):\(.repeat)/\(.total)"' --repeats 2 --limit-instances 2)" \
		'0:q0:0/4 1:q0:1/4 2:q1:0/4 3:q1:1/4'
	same "$(assay expand --repeats 3 <entries.jsonl | jq -s 'map(.row_id) | unique | length')" 3
	same "$(expanded .selection --limit-instances 1)" \
		'{"limit":1,"sample":null,"seed":null,"repeats":1,"shard":null}'
	refused 'limit of 2000000 items' assay expand --repeats 1000000 <entries.jsonl
}

@test "a sample is fixed by its seed and the rows, and keeps their order" {
	entries 200
	local first
	first=$(expanded .row.q --sample 5)
	same "$first" 'q9 q17 q55 q135 q166'
	same "$(expanded '"\(.index)/\(.total)"' --sample 5)" '0/5 1/5 2/5 3/5 4/5'
	same "$(expanded .row.q --sample 5 --limit-instances 2)" "$(cut -d' ' -f1,2 <<<"$first")"
	[ "$(expanded .row.q --sample 5 --sample-seed 1)" != "$first" ]
	same "$(expanded .total --sample 500 --shard 1/200)" 200
	refused 'without --sample' assay expand --sample-seed 1 <entries.jsonl

	echo_task other 200
	tac t/rows.jsonl >other/rows.jsonl
	assay resolve --task ./other >entries.jsonl
	same "$(expanded .row.q --sample 5 | tr ' ' '\n' | tac | paste -sd' ')" "$first"
}

@test "shards are disjoint and balanced, and together are the whole run" {
	entries 7
	local i flags=(--sample 5 --repeats 2)
	for i in 1 2 3; do
		assay expand "${flags[@]}" --shard $i/3 <entries.jsonl >shard$i
	done
	same "$(for i in 1 2 3; do wc -l <shard$i; done | paste -sd' ')" '4 3 3'
	same "$(jq -c '[.total, (.selection.shard | .index, .count)]' shard2 | uniq)" '[10,2,3]'
	same "$(jq -sc 'sort_by(.index)[] | .selection.shard = null' shard?)" \
		"$(assay expand "${flags[@]}" <entries.jsonl | jq -c .)"
	for i in 0/3 4/3 1 1/0 a/b; do
		refused 'I from 1 to N' assay expand --shard $i <entries.jsonl
	done
	refused 'too few for 8 shards' assay expand --shard 1/8 <entries.jsonl
}

@test "shards share a fingerprint of all the items, which any row, task or repeat changes" {
	snapshot() { assay resolve --task ./t "${@:3}" | assay expand --shard "$1" --repeats "$2" | jq -r .selection.shard.snapshot | uniq; }
	echo_task t 4
	cp t/rows.jsonl same.jsonl
	sed '4s/q3/other/' t/rows.jsonl >other.jsonl
	first=$(snapshot 1/2 1)
	[[ $first =~ ^[0-9a-f]{64}$ ]]
	same "$(snapshot 2/2 1 --dataset same.jsonl)" "$first"
	[ "$(snapshot 1/2 1 --dataset other.jsonl)" != "$first" ]
	[ "$(snapshot 1/2 2)" != "$first" ]
	echo 'system: Hello.' >>t/task.yaml
	[ "$(snapshot 1/2 1)" != "$first" ]
}

@test "the tasks that a limit or a sample leaves out are named" {
	echo_task big 50 && echo_task small 1 && echo_task last 2
	assay resolve --task ./big --task ./small --task ./last >entries
	chosen() { assay expand "$@" <entries | jq -r .task.name | uniq | paste -sd' '; }
	run -0 --separate-stderr chosen --limit-instances 5
	same "$output" big
	# shellcheck disable=SC2154 # run sets it
	has "$stderr" "--limit-instances 5 counts the rows of all tasks together, and leaves out 2 of the 3 tasks: 'small', 'last';"
	same "$(chosen --limit-instances 52 2>&1)" 'big small last'
	for options in '--sample 3' '--sample 9 --repeats 2' '--sample 40' '--sample 53 --limit-instances 51'; do
		# shellcheck disable=SC2086 # options with their values
		run -0 --separate-stderr chosen $options
		for name in big small last; do
			if [[ $output == *$name* ]]; then lacks "$stderr" "'$name'"; else has "$stderr" "'$name'"; fi
		done
	done
	run -0 assay evaluation create two --task ./small --task ./last -m exec/cat --limit-instances 1
	has "$output" "leaves out 1 of the 2 tasks: 'last'"
}
