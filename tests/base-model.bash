# shellcheck shell=bash
# The stand-in for servers of base models; tests/server/base-model describes it.

# serve_base vllm|sglang|llama.cpp [FLAG]...: starts it, empties the log, points all three providers
# at it, and sets $MODEL.
serve_base() {
	rm -f "$SCRATCH/port"
	forget_calls
	background "$ROOT/tests/server/base-model" --port-file "$SCRATCH/port" \
		--log "$SCRATCH/requests" --fault "$SCRATCH/fault" --dialect "$@"
	await test -s "$SCRATCH/port"
	SERVER=http://127.0.0.1:$(<"$SCRATCH/port")
	export VLLM_BASE_URL=$SERVER/v1 SGLANG_BASE_URL=$SERVER/v1 LLAMA_BASE_URL=$SERVER/v1 MODEL=$1/m
}

fault() {
	echo "$1" >"$SCRATCH/fault.new"
	mv "$SCRATCH/fault.new" "$SCRATCH/fault"
}

# scored FILTER: a jq filter over the requests that ran the model, without the probe's.
scored() {
	requests "select((.path | test(\"completion\")) and ([.pieces] | flatten)[0] != \"One\") | $1"
}

# pair CONTEXT TEXT...: the record of a likelihood item.
pair() {
	jq -nc '{solver: "likelihood", prompt: $ARGS.positional[0],
		continuations: [{text: $ARGS.positional[1:][]}]}' --args "$@"
}

# likelihoods [FLAG]... <RECORDS: each record's likelihoods, or its error.
likelihoods() { assay predict -m "$MODEL" "$@" | jq -c '.likelihoods // .error'; }

# value CONTEXT SCORED [FLAG]...: what the stand-in's model gives for two JSON lists of pieces.
value() { "$ROOT/tests/server/base-model" --value "$@"; }

near() {
	jq -en "($1) - ($2) | fabs < ${3:-1e-9}" >/dev/null || mismatch "$1" 'about' "$2"
}
