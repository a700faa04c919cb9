#!/usr/bin/env bats
# A trained chat model answers real GSM8K questions (Cobbe et al., 2021) through llama.cpp.
load common

QUESTIONS=100

create() {
	exec assay evaluation create trial --task gsm8k --dataset "$DATA/gsm8k/test.jsonl" \
		--limit-instances "$QUESTIONS" --model llama.cpp/smollm2 --temperature 0 --max-tokens 256 \
		--timeout 3600 --output run "$@"
}

stored() { find run -name 'prediction_*.json' 2>/dev/null | wc -l; }
stored_reach() { sleep 1 && [ "$(stored)" -ge "$1" ]; }
# How many replies the server has begun, by its own log.
begun() { grep -c 'processing task' "$LLAMA_LOG"; }
server_is_idle() { curl -fs "$LLAMA/slots" | jq -e 'all(.is_processing | not)' >/dev/null; }

@test "SmolLM2 on GSM8K: killed, resumed with no reply bought twice, committed and verified in a clone" {
	need_data gsm8k/test.jsonl
	# From 32 replies at a time llama.cpp uses BLAS, which is much faster on a CPU.
	serve_model "$SMOLLM" --parallel 48 --ctx-size $((48 * 512)) --cache-ram 0

	background create --concurrency 4
	AWAIT_SECONDS=1800 await stored_reach 8
	kill -9 "$PID"
	wait "$PID" || [ $? = 137 ]
	await server_is_idle
	kept=$(stored) before=$(begun)
	[ "$kept" -lt "$QUESTIONS" ]
	# Only the calls in flight were lost.
	[ "$before" -le $((kept + 4)) ]
	sha256sum run/prediction_*.json >"$SCRATCH/kept"
	id=$(jq -r .run_id run/run_meta.json)

	run -0 --separate-stderr create --concurrency 48 --json
	same "$(($(begun) - before))" $((QUESTIONS - kept))
	sha256sum --check --quiet "$SCRATCH/kept"
	same "$(jq -c '[.run_id, .status, .metrics.scored, .metrics.errors]' <<<"$output")" \
		"[\"$id\",\"completed\",$QUESTIONS,0]"
	commit=$(jq -r .commit <<<"$output")

	# The replies are a trained model's: most end by themselves, and have a number in them.
	jq -se 'map(select(.finish == "stop" and (.output | test("[0-9]")))) | length > 50' \
		run/prediction_*.json
	echo "# $kept replies kept at the kill; $(jq -r \
		'"\(.passed) of \(.scored) right, \(.truncated) cut off"' run/metrics.json)" >&3

	stop_started
	git clone -q "file://$PWD" "$SCRATCH/clone"
	cd "$SCRATCH/clone"
	ASSAY_CACHE=$SCRATCH/empty run -0 assay verify trial --json
	same "$(jq -c '[.verified, .commit, .checked.rendered, .checked.replies]' <<<"$output")" \
		"[true,\"$commit\",$QUESTIONS,$QUESTIONS]"
}
