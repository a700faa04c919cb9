# shellcheck shell=bash
# For the tests of tasks that run in a sandbox.

setup() {
	common_setup
	need_sandbox
	# An agent that takes its instruction for a command line, and answers with the output.
	# shellcheck disable=SC2016
	script agent '"$ASSAY_EXEC" bash -c "$(cat)" 2>&1' 'exit 0'
}

# task DIR LINE...: a task.yaml with these lines.
task() {
	mkdir -p "$1"
	printf '%s\n' "name: ${1##*/}" 'version: 1.0.0' "${@:2}" >"$1/task.yaml"
}

# commands DIR COMMAND...: gives the task an item for each, as its instruction.
commands() {
	printf '%s\n' "instruction: '{{do}}'" 'dataset: {source: rows.jsonl}' >>"$1/task.yaml"
	jq -nc '{do: $ARGS.positional[]}' --args "${@:2}" >"$1/rows.jsonl"
}

# evaluate FLAG...: runs into ./run; by default with that agent.
evaluate() {
	local model=(--model exec/./agent)
	[[ " $* " != *' --model '* ]] || model=()
	assay evaluation create trial --output run "${model[@]}" "$@"
}

# A jq filter over one item's prediction or error, and over each verdict in order.
predicted() { jq -rc "$2" run/*_"$1".json; }
verdicts() { jq -src "sort_by(.index) | map($1) | join(\" \")" run/scores.jsonl; }

FLAG='verification: {method: flag, path: /tmp/flag, value: plum}'
export FLAG
