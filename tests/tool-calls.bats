#!/usr/bin/env bats
# Tool calls that nobody runs, and calls that the server withholds as invalid.
# shellcheck disable=SC2154 # run sets stderr
load common
load providers
load sandbox

# Only some of these tests need a sandbox.
setup() { common_setup; }

@test "a call to a tool of the user's own is stored, with one warning" {
	serve_all
	rules '{"prompt":"plain"}' '{"commands":[{"name":"lookup","arguments":{"id":7}}]}'
	for model in "${MODELS[@]}"; do
		for mode in --stream --no-stream; do
			run -0 --separate-stderr ask "$model" $mode < <(prompts a b plain)
			call='[{"name":"lookup","arguments":{"id":7}}]'
			same "$(each .tool_calls) $(grep -c 'called a tool' <<<"$stderr")" "$call $call null 1"
		done
	done
	echo_task t 1
	assay evaluation create --task ./t -m openai/m
	assay evaluation export t >records
	same "$(jq -c .tool_calls records)" "$call"
	assay verify t
	# An earlier reply's calls do not outlive it, but a field of the user's own passes through.
	rules '{"prompt":"old","content":null,"finish":"function_call","message":{"function_call":{"name":"f","arguments":"{oops"}}}'
	same "$(ask openai/m <records | jq -c .tool_calls)" null
	same "$(ask openai/m <<<'{"prompt":"a","tool_calls":1}' | jq -c .tool_calls)" 1
	same "$(prompts old | ask openai/m | jq -c .tool_calls)" '[{"name":"f","arguments":"{oops"}]'
}

@test "without a shell, a sandboxed task stores such a call and asks no more" {
	need_sandbox
	serve
	rules '{"commands":["echo hi"]}'
	task t 'instruction: Go.' 'solver: reply' 'verification: {method: script, script: v.sh}'
	script t/v.sh true
	evaluate --task ./t --model openai/m
	same "$(calls) $(predicted 0 .tool_calls)" '1 [{"name":"shell","arguments":{"command":"echo hi"}}]'
}

@test "an agent is told of a call that the server withheld, and loses the step" {
	need_sandbox
	serve_all
	task t "$FLAG" 'instruction: Go.'
	while IFS='|' read -r model rule; do
		forget_calls
		rules "{\"turn\":0,$rule}" '{"turn":1,"commands":["echo plum >/tmp/flag"]}' '{"content":"Done."}'
		evaluate --task ./t --model "$model" --retries 0 --max-tokens-total 9999 --fresh
		same "$(calls) $(predicted 0 '[.steps, .transcript[2].is_error]') $(verdicts .status)" '3 [3,true] passed'
		has "$(requests .prompt)" 'Your tool call was invalid'
	done <<-'EOF'
		openai/m|"status":400,"body":{"error":{"code":"tool_use_failed","message":"No.","failed_generation":"<function=sh>"}}
		openai/m|"events":[{"error":{"code":"tool_use_failed","failed_generation":""}}]
		openai/m|"status":500,"body":{"error":{"message":"error parsing tool call: raw='ls'"}}
		openai/m|"content":null,"finish":"function_call_filter: MALFORMED_FUNCTION_CALL"
		google/m|"content":null,"finish":"MALFORMED_FUNCTION_CALL"
	EOF
	rules '{"content":null,"finish":"UNEXPECTED_TOOL_CALL"}'
	forget_calls
	evaluate --task ./t --model google/m --max-steps 2 --fresh
	same "$(calls) $(predicted 0 .finish) $(verdicts .status)" '2 max_steps failed'
}

@test "an agent's repeats have their own seeds, and Claude's conversation is cached" {
	need_sandbox
	serve_all
	rules '{"script":["true"],"content":"Done."}'
	task t "$FLAG" 'instruction: Go.'
	echo '{name: s, task: ./t, model: openai/m, settings: {seed: 5}}' >s.yaml
	assay evaluation create -f s.yaml --repeats 2 -j 1
	same "$(requests .body.seed | xargs)" '5 5 6 6'
	forget_calls
	evaluate --task ./t --model anthropic/m
	prompts a | ask anthropic/m
	same "$(requests .body.cache_control.type | xargs)" 'ephemeral ephemeral null'
}
