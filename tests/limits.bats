#!/usr/bin/env bats
# The limits of assay(1): what is past one is refused by name, and what is at it is not, each within
# a cap on memory and time.
load common

setup() {
	common_setup
	need_plain_build
	script model "touch '$PWD/called'" 'echo x'
}

# capped MIB COMMAND...: with that much memory, and 10 seconds of CPU, for each process.
capped() { (ulimit -d $(($1 * 1024)) -t 10 && exec timeout 120 "${@:2}"); }

# past LIMIT MIB ARGUMENT...: evaluation create names the limit, and calls nothing.
past() {
	refused "$1" capped "$2" assay evaluation create e --model exec/./model "${@:3}"
	[ ! -e called ] && [ ! -e output ]
}

# repeat COUNT TEXT
repeat() { yes "$2" | head -n "$1" | tr -d '\n'; }
endless() { tr '\0' x </dev/zero; }
bytes() { endless | head -c "$1"; }
nested() { repeat "$1" '[' && repeat "$1" ']'; }
manifest() { { printf 'task: dates\n' && cat; } >evaluation.yaml; }
MIB=$((1 << 20))

@test "an endless record is refused by every stage" {
	for stage in resolve expand render 'predict --model exec/./model' 'score --method exact'; do
		# shellcheck disable=SC2086 # a stage with its options
		refused 'limit of 64 MiB' capped 256 assay $stage < <(printf '{"a":"' && endless)
		has "$stderr" 'line 1'
	done
}

@test "a record of exactly 64 MiB is read, and one byte more is not" {
	record() { printf '{"output":"a","target":"a"' && bytes "$1" | tr x ' ' && echo '}'; }
	run -0 capped 256 assay score --method exact < <(record $((64 * MIB - 27)))
	has "$output" '"passed"'
	refused 'limit of 64 MiB' capped 256 assay score --method exact < <(record $((64 * MIB - 26)))
}

@test "a row past 64 MiB is refused in JSON Lines, JSON, CSV and gzip" {
	echo_task t 1
	bytes $((65 * MIB)) | gzip -1 >cell.gz
	for format in 'jsonl {"q":"' 'json [{"q":"' $'csv q,a\n"'; do
		# A gzip file may be several, one after another: this row has 1 GB.
		{ printf %s "${format#* }" | gzip && cat cell.gz{,,,}{,,,}; } >"rows.${format%% *}.gz"
		past 'limit of 64 MiB' 400 --task ./t --dataset "rows.${format%% *}.gz"
	done
}

@test "a row of too many lists and mappings is refused, and so is a record that memory cannot hold" {
	echo_task t 1
	row() { echo "{\"q\":\"x\",\"a\":\"x\",\"prompt\":\"x\",\"many\":[$(repeat "$1" "$2,")0]}"; }
	row 1999999 '{}' >rows.jsonl
	past 'rows.jsonl: line 1: it has 2000001 lists and mappings, past the limit of 2000000' 64 \
		--task ./t --dataset rows.jsonl
	for stage in resolve expand render 'predict --model exec/./model' 'score --method exact'; do
		# shellcheck disable=SC2086 # a stage with its options
		refused 'past the limit of 2000000' capped 200 assay $stage <rows.jsonl
	done
	row 3000000 '"a"' >texts.jsonl
	past 'past the limit of the memory' 100 --task ./t --dataset texts.jsonl
	echo "a: [$(repeat 400000 '{},')]" | manifest
	past 'past the limit of the memory' 100 --file evaluation.yaml

	# Brackets in a text do not count.
	printf '{"q":"\\"%s\\\\","a":"x"}\n' "$(repeat 2100000 '{[')" >texts.jsonl
	same "$(assay resolve --task ./t --dataset texts.jsonl | assay expand | wc -l)" 1
}

@test "revision 1 still reads a row of more lists than that" {
	echo_task t 1
	echo "{\"q\":\"x\",\"a\":\"x\",\"many\":[$(repeat 2000000 '[],')0]}" >t/rows.jsonl
	assay resolve --task ./t | jq -c 'del(.task.revision)' | assay expand >items
	[ "$(wc -c <items)" -gt 6000000 ]
}

@test "a row that a map or a template makes too long is refused" {
	echo_task t 1
	{ printf '{"a":"a","q":"' && bytes "$MIB" && echo '"}'; } >t/rows.jsonl
	sed -i "s/'{{q}}'/'$(repeat 10000 '{{q}}')'/" t/task.yaml
	past 'limit of 64 MiB' 400 --task ./t
	echo_task t 1
	sed -i "s/source: rows.jsonl/&, map: '.q = (\"x\" * 1000 | . as \$x | [range(66000) | \$x + \$x])'/" t/task.yaml
	past 'limit of 64 MiB' 1200 --task ./t
}

@test "an endless reply is an error of its item" {
	run -3 --separate-stderr capped 400 assay predict --model exec/yes <<<'{"prompt":"hi"}'
	has "$(jq -r .error.message <<<"$output")" 'limit of 64 MiB'
}

@test "a YAML file past 64 MiB is refused, as a manifest, a task, a player or a set" {
	mkdir -p t configs/player
	truncate -s $((64 * MIB + 1)) evaluation.yaml t/task.yaml configs/player/p.yaml task-set.yaml
	past 'limit of 64 MiB' 200 --file evaluation.yaml
	past 'limit of 64 MiB' 200 --task ./t
	refused 'limit of 64 MiB' capped 200 assay evaluation create --task dates --player p
	refused 'limit of 64 MiB' capped 200 assay task-set push task-set.yaml
}

# bomb FIRST FORMAT: each of 30 levels holds the one before it nine times.
bomb() {
	echo "a0: &a0 $1"
	for level in {1..30}; do
		# shellcheck disable=SC2059 # the caller's format
		printf "a$level: &a$level $2\n" "$(repeat 9 "*a$((level - 1)),")"
	done
}

@test "alias bombs are refused wherever YAML is read" {
	bomb lol '[%s]' | manifest
	past 'limit of 5000000 nodes' 64 --file evaluation.yaml
	bomb '{a: 1}' '{<<: [%s]}' | manifest
	past 'limit of 5000000 nodes' 64 --file evaluation.yaml
	echo "a: &a $(bytes "$MIB")"$'\n'"b: [$(repeat 1000 '*a,')]" | manifest
	past 'MiB once aliases are expanded' 64 --file evaluation.yaml
	echo 'a: &a [*a]' | manifest
	past "the alias '*a' has no anchor" 64 --file evaluation.yaml

	mkdir -p t configs/{player,provider}
	bomb lol '[%s]' | tee {t/task,rows,task-set,configs/{player,provider}/p}.yaml >/dev/null
	past 'limit of 5000000 nodes' 64 --task ./t
	past 'limit of 5000000 nodes' 64 --task dates --dataset rows.yaml
	past 'limit of 5000000 nodes' 64 --task dates --model p/m
	refused 'limit of 5000000 nodes' capped 64 assay evaluation create --task dates --player p
	refused 'limit of 5000000 nodes' capped 64 assay task-set push task-set.yaml
}

@test "YAML of exactly 5,000,000 nodes is read, and one more is not" {
	# The mapping, three keys, the task's name and the list b are 6 nodes, and a is 1,000.
	nodes() { echo "a: &a [$(repeat 999 1,)]"$'\n'"b: [$(repeat 4998 '*a,')$(repeat "$1" 1,)]"; }
	nodes 994 | manifest
	run -0 capped 64 assay resolve --file evaluation.yaml
	nodes 995 | manifest
	past 'limit of 5000000 nodes' 64 --file evaluation.yaml
}

@test "below the limits, many merges, long keys and many unknown placeholders cost little" {
	echo "a: {<<: [$(seq -f '{k%g: 1},' 30000 | tr -d '\n')]}" | manifest
	run -0 capped 64 assay resolve --file evaluation.yaml
	echo "? $(bytes 100000)"$'\n'": [$(repeat 50000 1,)]" | manifest
	run -0 capped 64 assay resolve --file evaluation.yaml
	echo_task t 1
	echo "{$(seq -f '"field%g":1,' 10000 | tr -d '\n')\"a\":\"a\"}" >t/rows.jsonl
	sed -i "s/'{{q}}'/'$(seq -f '{{q%g}}' 10000 | tr -d '\n')'/" t/task.yaml
	past '{{q1}} cannot be filled' 64 --task ./t --strict
}

@test "128 levels of JSON or YAML go through a whole run, and 129 are refused" {
	echo_task t 1
	echo "{\"q\":\"x\",\"a\":\"x\",\"deep\":$(nested 127)}" >t/rows.jsonl
	echo "deep: $(nested 127)" >>t/task.yaml
	run -0 capped 64 assay evaluation create --task ./t --model exec/cat --output run
	run -0 assay evaluation get-sample t/0 --json
	has "$(tr -d ' \n' <<<"$output")" "$(nested 127)"
	for levels in 128 200000; do
		echo "{\"q\":\"x\",\"a\":\"x\",\"deep\":$(nested $levels)}" >rows.jsonl
		past '128 levels' 64 --task dates --dataset rows.jsonl
		echo "deep: $(nested $levels)" | manifest
		past '128 levels' 64 --file evaluation.yaml
	done
	refused '128 levels' capped 64 assay score <rows.jsonl
	echo "a: &a $(nested 100)"$'\n'"b: $(repeat 28 '[')*a$(repeat 28 ']')" | manifest
	past '128 levels' 64 --file evaluation.yaml
}

@test "a run holds 2,000,000 items and no more" {
	echo_task t 2
	assay resolve --task ./t >entries
	run -0 capped 64 assay expand --repeats 1000000 --shard 1/1000000 <entries
	same "$(jq -sc 'map(.total)' <<<"$output")" '[2000000,2000000]'
	past 'limit of 2000000 items' 64 --task ./t --repeats 1000001
	refused 'limit of 2000000 items' capped 64 assay predict --model exec/./model \
		<<<'{"prompt":"a","index":2000000}'
	refused 'limit of 2000000 items' capped 64 assay score --method exact \
		<<<'{"output":"a","target":"a","total":2000001}'
}

@test "too many rows are refused without being read, in each format" {
	echo_task t 1
	# Each row is asked 40 times, so 50,000 fit. One repeats an id, which reading would refuse.
	sed -i 's/source: rows.jsonl/&, id: q/' t/task.yaml
	numbers() { seq 30000 && echo 1 && seq 30002 "$1"; }
	numbers 50001 | sed 's/.*/{"q":"&","a":"x"}/' >rows.jsonl
	jq -sc . rows.jsonl | gzip -1 >rows.json.gz
	{ echo q,a && numbers 50001 | sed 's/$/,x/'; } >rows.csv
	past 'rows.jsonl: line 50001: this is past the limit of 2000000 items' 64 --task ./t --repeats 40 --dataset rows.jsonl
	past 'limit of 2000000 items' 64 --task ./t --repeats 40 --dataset rows.json.gz
	past 'rows.csv: line 50002: this is past the limit' 64 --task ./t --repeats 40 --dataset rows.csv
	sed -i '$s/.*//' rows.csv
	past "line 30002: an earlier row has the same 'q'" 64 --task ./t --repeats 40 --dataset rows.csv
}

@test "4,096 requests may be in flight, whether a flag or a file asks, and no more" {
	past 'from 1 to 4096' 64 --task dates --concurrency 4097
	echo 'concurrency: 4097' | manifest
	past 'from 1 to 4096' 64 --file evaluation.yaml
	run -0 capped 64 assay predict --model exec/cat --concurrency 4096 <<<'{"prompt":"a"}'
}

@test "a task's folder holds 256 MiB and 10,000 files, when run or pushed, and no more" {
	echo_task t 1
	truncate -s $((256 * MIB)) t/large
	past '256 MiB' 64 --task ./t
	refused '256 MiB' capped 64 assay task push ./t
	rm t/large
	(cd t && seq 9999 | xargs touch)
	past '10000 files' 64 --task ./t
	refused '10000 files' capped 64 assay task push ./t
	same "$(git for-each-ref)" ''
}
