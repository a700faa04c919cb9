#!/usr/bin/env bats
# shellcheck disable=SC2154 # run sets stderr
load common
load providers

most_in_flight() { jq -s 'map(.in_flight) | max' "$SCRATCH/requests"; }
seconds_spanned() { jq -s "map(.time) | max - min >= $1" "$SCRATCH/requests"; }

@test "concurrency grows while replies come, and --concurrency is a ceiling" {
	serve
	rules '{"delay":0.15}'
	numbered 120 | ask openai/m >/dev/null
	[ "$(most_in_flight)" -gt 8 ]
	forget_calls
	numbered 9 | ask openai/m -j 3 >/dev/null
	same "$(most_in_flight)" 3
}

@test "a rate limit slows the calls down, and uses up no item's retries" {
	serve --rate 100 --burst 20
	numbered 200 | ask openai/m --retries 2 >out
	same "$(jq -r .finish out | grep -c stop)" 200
	[ "$(calls)" -lt 300 ]
}

@test "--rpm and --tpm space the calls" {
	serve
	numbered 11 | ask openai/m --rpm 600 >/dev/null
	same "$(seconds_spanned 0.8)" true
	forget_calls
	rules '{"usage":{"prompt_tokens":900,"completion_tokens":100}}'
	numbered 6 | ask openai/m --tpm 300000 -j 1 --max-tokens 100 >/dev/null
	same "$(seconds_spanned 0.8)" true
}

@test "a budget stops the run within what was in flight, and counts what earlier attempts spent" {
	serve
	provider lab 'protocol: openai-chat' "base_url: $SERVER/v1" 'prices: {m: {input: 50000, output: 50000}}'
	echo_task t 30
	create=(assay evaluation create --task ./t -m lab/m -o run)
	run -3 "${create[@]}" --max-cost 1 -j 4
	has "$output" 'raise --max-cost'
	spent=$(calls)
	[ "$spent" -ge 10 ]
	[ "$spent" -le 13 ]
	same "$(stored run) $(jq .errors run/metrics.json)" "$spent 0"
	run -3 "${create[@]}" --max-cost 1
	same "$(calls)" "$spent"
	run -3 "${create[@]}" --max-tokens-total 40 -j 1
	same "$(calls)" 20
	run -0 "${create[@]}" --max-cost 3 -j 1
	same "$(calls) $(jq -c '[.complete, .cost]' run/metrics.json)" '30 [true,3]'
}

@test "a failed attempt whose tokens were counted is charged to the budget" {
	serve
	rules '{"finish":"error","usage":{"prompt_tokens":1,"completion_tokens":99}}'
	run -3 --separate-stderr ask openai/m --max-tokens-total 200 -j 1 < <(numbered 9)
	has "$stderr" 'raise --max-tokens-total'
	same "$(calls) $(each .usage.output_tokens)" '2 99 99'
}

@test "a budget that cannot be kept is refused, or stops the run" {
	serve
	refused 'needs the prices' ask openai/m --max-cost 1 < <(prompts a)
	refused 'need token counts' ask exec/cat --max-tokens-total 9 < <(prompts a)
	rules '{"usage":null}'
	run -3 ask openai/m --max-tokens-total 9 -j 1 < <(prompts a b)
	has "$output" 'the budget cannot be kept'
	same "$(calls)" 1
}

@test "the cost that OpenRouter states is kept, and serves a budget without prices" {
	serve
	export OPENROUTER_BASE_URL=$SERVER/v1 OPENROUTER_API_KEY=k
	counts='"prompt_tokens":1,"completion_tokens":1'
	rules "{\"prompt\":\"own\",\"usage\":{$counts,\"cost\":0.1,\"is_byok\":true,\"cost_details\":{\"upstream_inference_cost\":2}}}" \
		'{"prompt":"none"}' "{\"usage\":{$counts,\"cost\":0.25}}"
	for mode in --stream --no-stream; do
		run -3 --separate-stderr ask openrouter/m --max-cost 0.5 -j 1 $mode < <(numbered 9)
		has "$stderr" 'raise --max-cost'
		same "$(each .cost)" '0.25 0.25'
	done
	same "$(prompts own | ask openrouter/m | jq .cost)" 2.1
	same "$(ask openrouter/m <<<'{"prompt":"a","evaluation":{"prices":{"input":1e6,"output":2e6}}}' | jq .cost)" 3
	run -3 ask openrouter/m --max-cost 9 -j 1 < <(prompts none a)
	has "$output" 'came without its cost'
}

@test "each host's own names for cached, written and reasoning tokens are read" {
	serve_all
	counts='"prompt_tokens":1000,"completion_tokens":100'
	rules "{\"prompt\":\"q0\",\"usage\":{$counts,\"prompt_cache_hit_tokens\":800,\"prompt_cache_miss_tokens\":200}}" \
		"{\"prompt\":\"q1\",\"usage\":{$counts,\"cached_tokens\":800,\"reasoning_tokens\":7}}" \
		"{\"prompt\":\"q2\",\"usage\":{$counts,\"num_cached_tokens\":800,\"prompt_tokens_details\":{\"cached_tokens\":0}}}" \
		"{\"prompt\":\"q3\",\"events\":[{\"choices\":[{\"finish_reason\":\"stop\"}],\"x_groq\":{\"usage\":{$counts,\"prompt_tokens_details\":{\"cached_tokens\":800}}}},\"[DONE]\"]}" \
		"{\"prompt\":\"q4\",\"events\":[{\"choices\":[{\"finish_reason\":\"stop\"}],\"usage\":{$counts},\"timings\":{\"cache_n\":800}},\"[DONE]\"]}" \
		'{"usage":{"promptTokenCount":10,"toolUsePromptTokenCount":90,"candidatesTokenCount":1}}'
	run -0 ask openai/m < <(numbered 5 | jq -c '.evaluation.prices = {input: 1000, cached_input: 100, output: 2000}')
	same "$(each '[.usage.cached_tokens, .cost]' | tr ' ' '\n' | uniq -c | xargs)" '5 [800,0.48]'
	same "$(each '.usage.reasoning_tokens // empty')" 7
	same "$(prompts a | ask google/m | jq .usage.input_tokens)" 100
}

@test "without a flag, the concurrency is lowered to fit the limit on open files" {
	serve
	rules '{"delay":0.05}'
	limited() { (ulimit -n "$1" && "${@:2}"); }
	numbered 40 | limited 80 ask openai/m >/dev/null
	same "$(most_in_flight)" 5
	echo_task t 2
	limited 256 assay evaluation create --task ./t -m openai/m
	limited 80 assay evaluation create --task ./t -m exec/cat
	refused 'needs 364 open files' limited 256 ask openai/m -j 100 < <(prompts a)
}

start_held() {
	serve
	echo_task t 9
	rules "{\"hold\":\"$SCRATCH/go\"}"
	background env --default-signal=INT assay evaluation create --task ./t -m openai/m -j 3 -o run
	await calls_reach 3
}

ends_with() {
	local status=0
	wait "$PID" || status=$?
	same "$status" "$1"
}

signal_taken() { ! grep -qE '^ShdPnd:.*[1-9a-f]$|^ShdPnd:.*[1-9a-f]0+$' "/proc/$PID/status"; }

@test "the first signal keeps the replies in flight and records, and starts no call" {
	start_held
	kill -INT "$PID"
	await signal_taken
	touch "$SCRATCH/go"
	ends_with 130
	same "$(calls) $(stored run)" '3 3'
	same "$(git show assay/runs/t/openai-m:metrics.json | jq -c '[.passed, .complete]')" '[3,false]'
}

@test "the second signal stops at once, and the calls in flight are no wrong answers" {
	start_held
	kill -INT "$PID"
	kill -TERM "$PID"
	# Within the five seconds that one signal would have waited.
	timeout 4 tail --pid "$PID" -s 0.05 -f /dev/null
	ends_with 130
	same "$(jq -c '[.failed, .errors]' run/metrics.json)" '[0,3]'
}

@test "evaluation wait and cancel act on another process's run" {
	start_held
	run -3 assay evaluation wait t --timeout-sec 0.1
	has "$output" 'still going'
	run -3 assay evaluation cancel t --yes --timeout-sec 0
	touch "$SCRATCH/go"
	run -3 --separate-stderr assay evaluation wait run --json
	same "$(jq -c '[.status, .metrics.passed, .commit]' <<<"$output")" \
		"[\"partial\",3,\"$(git rev-parse assay/runs/t/openai-m)\"]"
	ends_with 143
	refused 'ended already' assay evaluation cancel t

	rules '{"delay":0.5}'
	background assay evaluation create --task ./t -m openai/m -j 3 -o run
	await calls_reach 6
	same "$(assay evaluation wait t --json | jq -c '[.status, .metrics.passed]')" '["completed",9]'
	background assay evaluation create --task ./t -m openai/m -j 1 -o run
	await calls_reach 10
	same "$(assay evaluation cancel run --json | jq -r .status)" partial
	ends_with 143
}

@test "a closed stdout stops the calls, and loses no reply" {
	serve
	rules '{"prompt":"q0"}' "{\"hold\":\"$SCRATCH/go\"}"
	numbered 100 | assay predict -m openai/m -j 4 -o run | {
		head -1
		exec <&-
		touch "$SCRATCH/go"
	}
	[ "$(calls)" -lt 100 ]
	same "$(stored run)" "$(calls)"
}

@test "resuming asks for the missing items before those that have failed" {
	serve
	rules '{"prompt":"q1","status":500,"body":""}' '{"prompt":"q2","status":402,"body":""}'
	run -3 ask openai/m -j 1 -o run < <(numbered 5)
	rules
	forget_calls
	run -0 ask openai/m -j 1 -o run < <(numbered 5)
	same "$(requests .prompt | paste -sd ' ')" 'q3 q4 q1 q2'
	same "$(each .output)" 'q0 q1 q2 q3 q4'
}
