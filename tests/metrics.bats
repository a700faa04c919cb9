#!/usr/bin/env bats
load common

# totals JQ: scores the records that the filter makes, each with its score in `s`, into m.json.
totals() {
	jq -nc "$1"' | {output: (.s | tostring), target: "1"} + .' >records
	assay score --metrics m.json "${@:2}" <records >/dev/null
}

# figures JQ: a filter over the metrics, with its numbers rounded to four places.
figures() { jq -c "$1"' | walk(if type == "number" then . * 1e4 | round / 1e4 else . end)' m.json; }

@test "repeats are clustered by row, and give the unbiased pass@k" {
	totals '[0, 1, 3, 4] | to_entries[] | range(4) as $r | {row_id: .key, s: (if $r < .value then 1 else 0 end)}'
	# The rows' means are 0, 1/4, 3/4 and 1, whose standard deviation over 2 is 0.2282.
	same "$(figures '[.scored, .clusters, .mean, .stderr, .pass_at_k]')" \
		'[16,4,0.5,0.2282,{"1":0.5,"2":0.625,"3":0.6875,"4":0.75}]'
	totals 'range(4) | {row_id: ., s: (. % 2)}'
	same "$(figures '[.clusters, .stderr, .pass_at_k]')" '[4,0.2887,null]'
}

@test "cluster_by widens the error of items that go together" {
	mkdir t
	printf '%s\n' 'name: t' 'version: 1.0.0' "instruction: '{{q}}'" 'cluster_by: passage' \
		'dataset: {source: rows.jsonl}' 'verification: {method: exact, target: a0}' >t/task.yaml
	jq -nc 'range(4) as $p | range(3) | {passage: $p, n: ., q: "a\($p % 2)"}' >t/rows.jsonl
	assay evaluation create --task ./t --model exec/cat --output run
	cp run/metrics.json m.json
	same "$(figures '[.scored, .clusters, .stderr, .pass_at_k]')" '[12,4,0.2887,null]'
}

@test "groups, lists of key=value, and macro averages over groups and tasks" {
	totals '{s: 1, t: "a", c: ["module=wires", "module=maze", "kind=x=y", "hard", "hard"]},
		{s: 1, t: "a", c: ["module=wires"]}, {s: 0, t: "a", c: ["module=wires"]},
		{s: 1, t: "a", c: ["module=wires"]}, {s: 0, t: "b", c: ["module=maze"]},
		{s: 0, t: "b", c: ["module=maze", "hard"]} |
		{s, task: {name: .t}, row: {c}, group_by: ["c"]}'
	same "$(figures '.groups | map_values(map_values([.total, .mean]))')" \
		'{"c":{"hard":[2,0.5]},"kind":{"x=y":[1,1]},"module":{"maze":[2,0],"wires":[4,0.75]}}'
	same "$(figures '[.mean, .tasks.a.mean, (.macro | .tasks, .groups.module | .count, .mean, .stderr)]')" \
		'[0.5,0.75,2,0.375,0.125,2,0.375,0.125]'
	totals '{s: 1, row: {c: ["m=a"], d: ["m=a", "c=b"]}, group_by: ["c", "d"]}'
	same "$(figures '.groups | map_values(map_values(.total))')" '{"d.c":{"b":1},"m":{"a":1}}'
	totals '"b", 10, "9", -1, "a", 2.5 | {s: 1, row: {n: .}, group_by: ["n"]}'
	same "$(figures '.groups.n | keys_unsorted')" '["-1","2.5","9","10","a","b"]'
}

@test "a run with more than 10,000 groups is refused before any call" {
	jq -nc '10000, 10001 | {prompt: "hi", row: {n: [range(.)]}, group_by: ["n"]}' >records
	head -1 records | assay predict --model exec/cat >/dev/null
	script model 'touch called'
	refused "line 2: with 'n' the run has more than the limit of 10000 groups" \
		assay predict --model exec/./model <records
	[ ! -e called ]
}

@test "the metrics are the same bytes in any order, costs included" {
	totals 'range(300) | {s: (. * 7919 % 1000 / 997), cost: (. / 1e5), usage: {input_tokens: .},
		row_id: (. % 100), row: {g: (. % 7), p: (. % 20)}, group_by: ["g"], cluster_by: "p"}' --filter .s
	same "$(jq -c '[.cost, .usage.input_tokens, .clusters]' m.json)" '[0.4485,44850,20]'
	sort -r records | assay score --filter .s --metrics other.json >/dev/null
	cmp m.json other.json
	# A sum that lacks one reply's cost would pass for the whole.
	totals '{s: 1, cost: 1, usage: {input_tokens: 1}}, {s: 1, usage: {input_tokens: 1}}'
	same "$(jq .cost m.json)" null
	totals '{s: 1, cost: 1, usage: {input_tokens: 1}}, {s: 1, cost: null, usage: null}'
	same "$(jq .cost m.json)" null
}

@test "a shard is done with its own share, is no whole run, and takes no gate" {
	echo_task t 5
	assay resolve --task ./t | assay expand --shard 2/2 | assay render |
		assay predict --model exec/cat --output run >replies
	run -0 assay score --output run <replies
	same "$(jq -c '[.scored, .total, .complete]' run/metrics.json)" '[2,5,false]'
	run -3 assay score --output run < <(head -1 replies)
	refused 'cannot be held to a gate' assay score --min-score 0 <replies
	refused 'cannot be held to a gate' assay evaluation create --task ./t --model exec/cat \
		--shard 1/2 --min-score 0
}

@test "score --min-score: exit 1 below it, and 3 first if errors hide a part" {
	printf '{"output":"%s","target":"a"}\n' a a a b >records
	run -0 assay score --min-score 0.75 <records
	run -1 --separate-stderr assay score --min-score .8 <records
	has "$stderr" 'the gate failed: the score 0.75 is below --min-score .8'
	echo '{"error":{"message":"down"}}' >>records
	run -3 assay score --min-score 0.9 <records
	refused "--min-score: expected a number, found '80%'" assay score --min-score 80% <records
	run -2 assay score --min-score 0 <<<'{"output":"a"}'
}

@test "each task has its own groups and macro average" {
	totals '(["math", "algebra", 1], ["math", "algebra", 1], ["math", "logic", 1], ["mmlu", "logic", 0],
		["mmlu", "anatomy", 1], ["mmlu", "anatomy", 0]) as [$name, $subject, $s] |
		{$s, task: {$name}, row: {$subject}, group_by: ["subject"]}'
	same "$(figures '.tasks | map_values(.groups.subject | map_values([.total, .mean]))')" \
		'{"math":{"algebra":[2,1],"logic":[1,1]},"mmlu":{"anatomy":[2,0.5],"logic":[1,0]}}'
	same "$(figures '.tasks | map_values(.macro.groups.subject | [.count, .mean])')" '{"math":[2,1],"mmlu":[2,0.25]}'
	same "$(figures '[.groups.subject.logic.mean, .macro.groups.subject.count, .added]')" \
		'[0.5,3,["metrics.tasks.*.groups","metrics.tasks.*.macro"]]'
}

@test "the summary and the exports keep two tasks' groups apart" {
	echo_task math 2
	echo_task mmlu 2
	echo 'group_by: [q]' | tee -a math/task.yaml >>mmlu/task.yaml
	sed -i 's/"a":"q1"/"a":"no"/' mmlu/rows.jsonl
	run -0 assay evaluation create suite --task ./math --task ./mmlu --model exec/cat
	same "$(grep -o '[01].[0-9]*  over 2 values of [a-z: ]*' <<<"$output")" \
		$'1.0000  over 2 values of math: q\n0.5000  over 2 values of mmlu: q'
	same "$(awk '/ score +95/ { title = $1 } $1 == "q1" { print title, $2 }' <<<"$output" | xargs)" \
		'math: 1.0000 mmlu: 0.0000'
	has "$(assay evaluation export suite --format markdown)" 'mmlu: q'
	assay verify suite
}
