#!/usr/bin/env bats
load common
load llama
load providers

setup_file() { start_tiny_llama; }

@test "llama.cpp: token counts are the server's own, and a cut-off reply counts as truncated" {
	use_llama
	echo_task t 3
	run -0 assay evaluation create --task ./t --model llama.cpp/tiny --max-tokens 4 \
		--temperature 0 --json
	curl -fs "$LLAMA/v1/chat/completions" -o direct.json \
		-d '{"messages":[{"role":"user","content":"q0"}],"max_tokens":4,"temperature":0}'
	same "$(jq -c '.metrics | [.scored, .truncated, .errors, .usage.output_tokens]' <<<"$output")" \
		'[3,3,0,12]'
	same "$(jq .metrics.usage.input_tokens <<<"$output")" "$(jq '3 * .usage.prompt_tokens' direct.json)"
	same "$(assay evaluation get-sample t/0 --json | jq -r .finish)" length
}

@test "llama.cpp: a prompt that is too long is an error, and the other items finish" {
	use_llama
	echo_task t 1
	jq -nc '{q: ("word " * 3000), a: "x"}' >>t/rows.jsonl
	run -3 assay evaluation create --task ./t --model llama.cpp/tiny --max-tokens 2
	has "$output" 'the prompt is too long'
	same "$(assay evaluation list-samples t --json | jq -c 'map([.status, .error.kind])')" \
		'[["failed",null],["infra_error","too_long"]]'
}

@test "llama.cpp: Chat Completions, Responses and Messages agree, streamed and not" {
	use_llama
	provider responses 'protocol: openai-responses' "base_url: $LLAMA/v1"
	provider messages 'protocol: anthropic-messages' "base_url: $LLAMA"
	jq -nc '{messages: [{role: "system", content: "Be brief."}, {role: "user", content: "One?"},
		{role: "assistant", content: "1"}, {role: "user", content: [{type: "text", text: "Two?"}]}]}' >in
	curl -fs "$LLAMA/v1/chat/completions" -d "$(jq '.max_tokens = 6 | .temperature = 0' in)" >direct.json
	wanted=$(jq -c '[.choices[0].message.content, .usage.prompt_tokens, .usage.completion_tokens]' direct.json)
	for name in llama.cpp responses messages; do
		for mode in --stream --no-stream; do
			run -0 ask "$name/tiny" "$mode" --max-tokens 6 --temperature 0 <in
			same "$name $mode $(each '[.output, .usage.input_tokens, .usage.output_tokens], .finish')" \
				"$name $mode $wanted length"
		done
	done
}

@test "llama.cpp: each of the three protocols takes the shell tool" {
	use_llama
	for pair in openai-chat:/v1 openai-responses:/v1 anthropic-messages:; do
		run -0 "$ASSAY_BUILD/unit/tool_calls" "$(jq -nc --arg protocol "${pair%:*}" --arg url "$LLAMA${pair#*:}" \
			'{model: "local/tiny", settings: {max_tokens: 2, temperature: 0}, connection: {$protocol, base_url: $url}}')"
		same "$(each '[.finish, .tool_calls]')" '["length",[]]'
	done
}
