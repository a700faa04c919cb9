#!/usr/bin/env bats
# What answered can change under one name: the checkout, the program, or the model behind a server.
# shellcheck disable=SC2154 # run sets $stderr
load common

# An application behind a wrapper that never changes. Its first version fails on q1.
application() {
	echo_task t 2
	script bot 'exec sh app.sh'
	echo 'grep q0' >app.sh
	git add .
	user_git commit -qm first
}

create() { assay evaluation create --task ./t --retries 0 "$@"; }
field() { assay evaluation get "$1" --json | jq -c "$2"; }
differences() { assay evaluation compare "$@" --json | jq -c '[.differences[].what]'; }

shown_as_mixed() {
	has "$(assay evaluation get t)" "$1"
	has "$(assay verify t)" "$1"
	has "$(assay evaluation list)" 'completed, mixed'
	has "$(assay evaluation export t --format markdown)" mixed
	has "$(assay evaluation export t --format junit)" '<property name="mixed"'
	has "$(assay report t --output -)" "$1"
	has "$(assay evaluation compare t t)" "mixed: $1"
}

@test "a run records the checkout, and a resume from another commit is warned of and marked" {
	application
	first=$(git rev-parse HEAD)
	touch untracked
	run -3 create --model exec/./bot
	same "$(field t .checkout)" "{\"commit\":\"$first\",\"dirty\":false}"
	echo cat >app.sh
	user_git commit -qam second
	run -0 create --model exec/./bot
	has "$output" "checkout has changed: it was ${first:0:12} and is now $(git rev-parse --short=12 HEAD)"
	same "$(field t '[.earlier_checkouts[].commit, .mixed]')" "[\"$first\",[\"checkout\"]]"
	shown_as_mixed 'replies from 2 checkouts'
}

@test "one uncommitted edit is told from another, and from none" {
	application
	echo 'grep q0 # edited' >app.sh
	run -3 create --model exec/./bot
	same "$(field t .checkout.dirty)" true
	run -3 create --model exec/./bot
	lacks "$output" checkout
	echo cat >app.sh
	run -0 create --model exec/./bot
	has "$output" 'marked as mixed'
	create --model exec/./bot --quiet
	same "$(field t .mixed) $(differences t~1 t)" 'null []'
	user_git commit -qam second
	create --model exec/./bot --quiet
	same "$(differences t~1 t)" '["checkout.changes","checkout.commit","checkout.dirty"]'
}

@test "a run is not mixed by an attempt that kept no reply, or that asked for none" {
	application
	echo false >app.sh
	run -3 create --model exec/./bot --output run
	echo cat >app.sh
	create --model exec/./bot --output run --quiet
	user_git commit -qam second
	before=$(cat run/run_meta.json)
	assay resolve --task ./t --model exec/./bot | assay expand | assay render |
		assay predict --output run >/dev/null
	same "$(cat run/run_meta.json)" "$before"
	same "$(field t .mixed)" null
}

@test "shards of two programs or checkouts merge as a mixed run, and compare names the program" {
	application
	script bot cat
	create --model exec/./bot --quiet --max-steps 5
	create --model exec/./bot --shard 1/2 --output one --quiet
	script bot 'cat # edited'
	create --model exec/./bot --shard 2/2 --output two --quiet
	run -0 assay merge one two --output whole
	has "$output" "the program of 'exec/./bot' has changed"
	same "$(jq -c '[.mixed, (.earlier_programs | length), (.merged_from | map(.program_sha256) | unique | length)]' \
		whole/run_meta.json)" '[["program_sha256","checkout"],1,2]'
	create --model exec/./bot --quiet --max-steps 50
	same "$(differences t~1 t)" '["max_steps","program_sha256","checkout.changes"]'
}

# served_as NAME: the server gives its model this name, and has no answer to q1 until it is "second".
served_as() {
	local choice='{"message": {"role": "assistant", "content": "q0"}, "finish_reason": "stop"}'
	local reply="{\"body\": {\"model\": \"$1\", \"choices\": [$choice]}}"
	if [ "$1" = second ]; then rules "$reply"; else rules '{"prompt": "q1", "status": 400}' "$reply"; fi
}

@test "another model behind one name is warned of, marked, and told apart by compare and merge" {
	serve
	echo_task t 2
	served_as first
	run -3 create --model openai/m
	same "$(field t .metrics.served_models)" '{"first":1}'
	served_as second
	run -0 create --model openai/m
	has "$output" "named its model 'first' and now names it 'second'"
	same "$(field t .metrics.served_models)" '{"first":1,"second":1}'
	shown_as_mixed 'replies from 2 models, as the server named them'

	create --model openai/m --quiet
	has "$(assay evaluation get t)" 'served as'
	same "$(differences t~1 t)" '["served_model"]'

	create --model openai/m --shard 2/2 --output two --quiet
	served_as first
	create --model openai/m --shard 1/2 --output one --quiet
	run -0 assay merge one two --output whole
	has "$output" mixed
}
